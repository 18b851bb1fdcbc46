"""`backfill`: judges past runs, after stating the cost."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from .remote import call
from .terminal import agrees_to_start, cost_of

commands = typer.Typer()


@commands.command()
def backfill(
    agent: Annotated[str, typer.Argument(help="An agent that has a judging entry.")],
    since: Annotated[datetime | None, typer.Option(help="Only runs from this time, UTC.")] = None,
    until: Annotated[datetime | None, typer.Option(help="Only runs before this time, UTC.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Start without asking.")] = False,
) -> None:
    """Judge past runs that the sample rate selects and that have no score."""
    request = {
        "agent": agent,
        "since": since and since.replace(tzinfo=UTC).isoformat(),
        # Fixed now, so that runs which arrive during the question do not add to the cost.
        "until": (until or datetime.now(UTC)).replace(tzinfo=UTC).isoformat(),
    }
    estimate = call("POST", "/judge/backfill", json=request)
    judgments, is_full = estimate["judgments"], estimate["more"]
    if not judgments:
        return print("The backlog is full; try again later." if is_full else "Nothing to judge.")
    more = " The backlog has no room for older runs; backfill again later." * is_full
    print(cost_of(judgments, estimate["tokens"], estimate["cost_usd"]) + more, flush=True)
    if agrees_to_start(yes):
        started = call("POST", "/judge/backfill", json=request | {"start": True})
        print(f"Queued {started['judgments']:,} judgments, behind live runs.")
    else:
        print("Nothing was queued. Pass --yes to start.")
