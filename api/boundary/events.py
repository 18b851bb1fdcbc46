"""Which events a key may send, if it has only some agents."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

import psycopg

from ...schemas.agents import Agents
from ...schemas.events import AssignmentMade, Event, FeedbackSubmitted, ScoreReported, Unattributed
from ...schemas.traces import SpanTraced
from ...sinks.config.configuration import read_revision
from ...sinks.config.owners import agents_by_experiment, owners_of
from ...sinks.database import Database, Transient

_LOOKUP_SECONDS = 2


class Doorkeeper:
    """It remembers each experiment's agents, since events are taken while Postgres is away."""

    def __init__(self) -> None:
        self._revision = 0
        self._experiments: dict[str, list[str]] = {}

    async def refused(
        self, database: Database, agents: Agents, events: Sequence[Event]
    ) -> set[int]:
        """Their places. One whose agent is not known yet is marked, for the worker to hold to."""
        rated = {_run_of(event) for event in events} - {""}
        try:
            async with asyncio.timeout(_LOOKUP_SECONDS), database.transaction() as db:
                if (revision := await read_revision(db)) != self._revision:
                    self._experiments, self._revision = await agents_by_experiment(db), revision
                runs = await owners_of(db, "run", rated)
        except (*Transient, TimeoutError):
            runs, named = {}, {name for event in events for name in _experiments_of(event)}
            if named - self._experiments.keys():
                raise psycopg.OperationalError("an experiment's agents are not known") from None
        for event in events:
            if isinstance(event, Unattributed):
                event.only_agents = agents.listed
        return {
            place
            for place, event in enumerate(events)
            if not (agents.cover(runs.get(_run_of(event), ())) and self._admits(agents, event))
        }

    def _admits(self, agents: Agents, event: Event) -> bool:
        # Any agent of a cohort enrols users in it. Only its owner moves them.
        enough = all if isinstance(event, AssignmentMade) and event.override else any
        launched = filter(None, map(self._experiments.get, _experiments_of(event)))
        named = (part.get("agent") for part in _parts(event))
        return agents.cover(filter(None, named)) and all(
            enough(agent in agents for agent in each) for each in launched
        )


def _parts(event: Event) -> list[dict[str, Any]]:
    if isinstance(event, SpanTraced):
        return [part for part in (event.part, event.resource) if part]
    return [vars(event)]


def _experiments_of(event: Event) -> Iterator[str]:
    if isinstance(event, SpanTraced) and event.flag_set:
        yield event.flag_set
    for part in _parts(event):
        yield from filter(None, [part.get("experiment")])
        yield from part.get("experiments") or ()


def _run_of(event: Event) -> str:
    if isinstance(event, FeedbackSubmitted | ScoreReported):
        return event.run_id or ""
    return getattr(event, "shadow_of", None) or ""
