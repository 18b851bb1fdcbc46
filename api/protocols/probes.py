"""What Kubernetes, Prometheus and `doctor` ask. Only the last needs a key."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ...sinks.database import Row
from ...sinks.processes import list_stalls
from ...telemetry.progress import PROGRESS
from ..access import API, WithServices

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def alive() -> Response:
    return Response("ok", media_type="text/plain")


@router.get("/readyz")
async def ready() -> Response:
    """It is of use while any request succeeds: events need only Kafka, and prompts Postgres."""
    stalled = PROGRESS.stalled()
    text = f"stalled: {', '.join(stalled)}" if stalled else "ok"
    return Response(text, 503 if "requests" in stalled else 200, media_type="text/plain")


@router.get(f"{API}/stalls")
async def stalls(services: WithServices) -> list[Row]:
    """Of every process, for a `doctor` that has no database."""
    async with services.database.transaction() as db:
        return await list_stalls(db)


@router.get("/metrics")
async def metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
