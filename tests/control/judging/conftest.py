"""An experiment that is judged by user, with the sampler and the judge role in this process."""

from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.panels import faults_in_panels
from benchmarks.watching import Watcher
from splitjudge.control.judging.panels import Sampler
from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.config.configuration import read_snapshot
from splitjudge.sinks.totals.sums import add_totals
from splitjudge.streams.ingest.records import as_stored
from splitjudge.streams.ingest.rows import STORE, Work
from splitjudge.telemetry.clock import Clock
from tests.judges.conftest import rig, server, short_waits  # noqa: F401
from tests.judges.rig import turn

WORDS = ["alpha", "bravo", "charlie", "delta"]


def said(user, number=0, *, good=2, ago=timedelta(minutes=10), **fields):
    """A turn whose context_overlap is a quarter of `good`. Even users are in the variant a."""
    defaults = {
        "user_id": f"user-{user}",
        "experiment": "e",
        "variant": "ab"[user % 2],
        "time": datetime.now(UTC) - ago,
        "contexts": [" ".join(WORDS)],
        "output": " ".join(WORDS[:good] + ["xray", "yankee", "zulu", "whisky"][good:]),
    }
    return turn(f"run-{user}-{number}", **defaults | fields)


class SetClock(Clock):
    time = None

    def now(self):
        return self.time or super().now()


class PanelRig:
    def __init__(self, judges):
        self.rig, self.clock = judges, SetClock()
        self.sampler = Sampler(judges.database, 100_000, self.clock)
        self.watcher = Watcher(
            {"SPLITJUDGE_DATABASE_URL": str(judges.settings.need("database_url"))}
        )

    async def policy(self, rate, evaluator="context_overlap", **fields):
        await self.rig.policy(sample_rate=rate, evaluators=[evaluator], **fields)

    async def launch(self, rate=None, primary="context_overlap", policy=None, **plan):
        if rate is not None:
            await self.policy(rate, primary, **policy or {})
        spec = {"id": "e", "agent": "support", "primary": primary, "min_duration": 0}
        spec["starts_at"] = "2020-01-01T00:00Z"
        await self.rig.apply(experiments=[spec | {"variants": [{"label": v} for v in "ab"]} | plan])

    async def ingest(self, turns):
        async with self.rig.database.transaction() as db:
            work = Work(db, await read_snapshot(db), lambda member: None)
            await STORE[TURNS](work, list(map(as_stored, turns)))
            await add_totals(db, work.totals)

    async def sample(self):
        """Rounds, until one changes nothing."""
        state = None
        while await self.sampler.sample() or state != (state := await self._state()):
            pass

    async def settle(self):
        await self.sample()
        while "pending" in await self.rig.statuses():
            await self.rig.judge_all()
            await self.sample()

    async def judged(self):
        return {run_id for (run_id,) in await self.rig.rows("SELECT run_id FROM judgments")}

    async def sums(self, metric="context_overlap", experiment="e"):
        """Count and total, by user."""
        query = (
            "SELECT user_id, count(*), sum(value) FROM judged_scores"
            f" WHERE (experiment, metric) = ('{experiment}', '{metric}') GROUP BY 1"
        )
        return {user: (count, total) for user, count, total in await self.rig.rows(query)}

    async def reason(self, run):
        (shown,) = await self.rig.shown(run.run_id)
        return f"{shown.status}: {shown.reason}"

    def faults(self, **options):
        return faults_in_panels(self.watcher, **options)

    async def _state(self):
        admitted = "SELECT count(*) FROM panel_users WHERE admitted"
        return await self.rig.rows(f"SELECT *, ({admitted}) FROM panels")


@pytest.fixture
def panel(rig):  # noqa: F811
    return PanelRig(rig)
