"""`backfill`: judges past runs, after stating the cost."""

import sys
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from .remote import call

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
    print(_describe(estimate))
    if not estimate["judgments"]:
        return
    if yes or (sys.stdin.isatty() and typer.confirm("Start?")):
        started = call("POST", "/judge/backfill", json=request | {"start": True})
        print(f"Queued {started['judgments']:,} judgments, behind live runs.")
    else:
        print("Nothing was queued. Pass --yes to start.")


def _describe(estimate: dict[str, Any]) -> str:
    judgments, usd = estimate["judgments"], estimate["cost_usd"]
    if not judgments:
        return "The backlog is full; try again later." if estimate["more"] else "Nothing to judge."
    cost = "at an unknown price" if usd is None else f"about ${usd:,.2f}"
    more = " The backlog has no room for older runs; backfill again later." * estimate["more"]
    return f"{judgments:,} judgments, about {estimate['tokens']:,} tokens, {cost}.{more}"
