"""Runs, users and cases as files."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from ...control.admin.exports import Subject, export, omission
from ...dataset.writers import Format
from ...schemas.results.runs import RunFilter
from ..access import WithServices

router = APIRouter(tags=["runs"])

_MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
}


class ExportRequest(RunFilter):
    format: Format = "jsonl"


@router.get("/export/{subject}")
async def get_export(
    services: WithServices, subject: Subject, asked: Annotated[ExportRequest, Query()]
) -> StreamingResponse:
    """Takes the filters of /runs/page. If it fails midway, the connection is cut.

    The header `Splitjudge-Warning` tells of runs that are left out.
    """
    pieces = await export(services.database, services.masker, subject, asked, asked.format)
    headers = {"Content-Disposition": f'attachment; filename="{subject}.{asked.format}"'}
    if warning := await omission(services.database, subject, asked):
        headers["Splitjudge-Warning"] = warning
    return StreamingResponse(pieces, media_type=_MEDIA_TYPES[asked.format], headers=headers)
