"""migrate, and the three roles."""

import asyncio
import gc
import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Annotated

import typer

from ...schemas.errors import Refusal
from ...schemas.settings import Settings, load_settings
from .. import USUAL_THRESHOLDS

commands = typer.Typer()

_ProbePort = Annotated[
    int, typer.Option(min=0, max=65535, help="For /metrics and the probes; 0 takes a free one.")
]


@commands.command()
def migrate(
    move_prefix: Annotated[
        bool, typer.Option("--move-prefix", help="Hand the database over to this topic prefix.")
    ] = False,
) -> None:
    """Create or upgrade the tables and topics. Safe to interrupt, and to run twice."""
    from ...control.admin import installation

    # Many batches make one percent, and each line is printed once.
    tell = cache(lambda step: print(f"Applying {step}", flush=True))
    asyncio.run(installation.migrate(load_settings(), move_prefix=move_prefix, tell=tell))
    print("The tables and topics are now up to date.")


@commands.command()
def worker(port: _ProbePort = 0) -> None:
    """Store events from Kafka, and keep aggregates and verdicts."""
    from ...streams.worker import run_worker

    _run(run_worker, port)


@commands.command()
def judge(port: _ProbePort = 0) -> None:
    """Score the sampled runs."""
    from ...streams.judge.process import keep_judging
    from ...streams.roles import run_role

    _run(partial(run_role, "judge", keep_judging), port)


@commands.command()
def serve(port: Annotated[int, typer.Option(min=0, max=65535)] = 8000) -> None:
    """Serve the API and the console."""
    from ...api.server import run_server

    _run(run_server, port)


def _run(role: Callable[[Settings, int], None], port: int) -> None:
    from ...telemetry.logs import start_logging

    settings = load_settings()
    start_logging(settings.log_level)
    gc.freeze()
    gc.set_threshold(*USUAL_THRESHOLDS)
    try:
        role(settings, port)
    except Refusal:
        raise
    except Exception:
        logging.exception("crashed")
        raise typer.Exit(1) from None
