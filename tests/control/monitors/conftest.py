"""An agent on real Postgres, with a past, at which a test looks when it chooses."""

import random
import time
from datetime import UTC, datetime

import pytest

from splitjudge.control.experiments.config import apply_config
from splitjudge.control.monitors.looks import look
from splitjudge.schemas.config.file import ConfigFile
from splitjudge.schemas.durations import DAY, HOUR
from splitjudge.schemas.events import FeedbackSubmitted, TurnCompleted
from splitjudge.schemas.topics import FEEDBACK
from splitjudge.sinks.config.configuration import read_snapshot
from splitjudge.sinks.events.offsets import Position, note_offsets
from splitjudge.sinks.monitors import watches
from splitjudge.sinks.monitors.alerts import list_alerts
from tests.control.verdicts.conftest import Trial


class Traffic:
    """Seeded turns as a client sends them. Times are in seconds before now."""

    def __init__(self, agent="bot"):
        self.agent, self.random, self.sent = agent, random.Random(1), 0

    def turns(self, count, start, end=0, errors=0.01, **fields):
        first, self.sent, now = self.sent, self.sent + count, time.time()
        return [
            {
                "run_id": f"{self.agent}-{first + n}",
                "user_id": f"user-{first + n}",
                "agent": self.agent,
                "time": now - start + (start - end) * (n + 1) / count,
                "status": "error" if (first + n + 1) % round(1 / errors) == 0 else "ok",
                "model": "old-model",
                "latency_ms": self.random.lognormvariate(6, 0.3),
            }
            | fields
            for n in range(count)
        ]

    def ratings(self, turns, mean):
        return [
            {name: turn[name] for name in ("run_id", "user_id", "time")}
            | {"rating": min(max(round(self.random.gauss(mean, 0.7)), 1), 5)}
            for turn in turns
        ]


class Watched(Trial, Traffic):
    def __init__(self, database):
        Trial.__init__(self, database)
        Traffic.__init__(self)

    async def send(self, count, start, end=0, rating=None, **fields):
        turns = self.turns(count, start, end, **fields)
        await self.store(TurnCompleted(**each) for each in turns)
        if rating:
            await self.store(
                (FeedbackSubmitted(**e) for e in self.ratings(turns, rating)), FEEDBACK
            )

    async def with_a_past(self, until=HOUR, **fields):
        await self.send(900, 3 * DAY, until, rating=3.9, **fields)

    async def apply(self, **config):
        return await self.call(apply_config, "test", ConfigFile(**config), None)

    async def look(self, later=0, behind=0):
        """The agent's alerts after a look, which may be made so many seconds from now."""
        async with self.database.transaction() as db:
            position = Position(0, 1, None, behind_seconds=behind - later)
            await note_offsets(db, "group", "splitjudge.turns", [position])
            await watches.due(db)
            watch = await watches.claim(db, self.agent)
            watch.now = datetime.fromtimestamp(time.time() + later, UTC)
            assert await look(db, watch, await read_snapshot(db))
            return await list_alerts(db, self.agent, resolved_since=datetime.fromtimestamp(0, UTC))

    async def states(self, **options):
        return sorted((each.metric, each.kind, each.state) for each in await self.look(**options))


@pytest.fixture
def bot(database):
    return Watched(database)
