"""The judge role in this process, on real Postgres, with runs stored as the worker stores them."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

from typer.testing import CliRunner

from splitjudge.control.admin.callers import Caller
from splitjudge.control.experiments.config import apply_config
from splitjudge.control.judging.audits import next_audit, review
from splitjudge.control.judging.judgments import judgments_of
from splitjudge.schemas.config.file import ConfigFile
from splitjudge.schemas.events import TurnCompleted
from splitjudge.schemas.results.audits import AuditAnswer
from splitjudge.schemas.runs import run_of
from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.config.configuration import read_snapshot
from splitjudge.sinks.database import rows, value
from splitjudge.sinks.events.turns import store_turns
from splitjudge.sinks.judgments.samples import queue_sample, sample_of
from splitjudge.sinks.runs.details import read_run
from splitjudge.sinks.totals.fold import Totals
from splitjudge.sinks.totals.sums import add_totals
from splitjudge.streams.ingest.records import as_stored
from splitjudge.streams.ingest.rows import STORE, Work
from splitjudge.streams.judge.process import keep_judging
from splitjudge.streams.loops import Pulse
from splitjudge.streams.reporter import Reporter

EXPERIMENT = {"id": "tone", "agent": "support", "variants": [{"label": "a"}, {"label": "b"}]}


def turn(run_id, **fields):
    defaults = {
        "user_id": f"user-{run_id}",
        "agent": "support",
        "time": datetime.now(UTC),
        "input": "Where is it?",
        "output": f"The answer of {run_id}.",
    }
    return TurnCompleted(run_id=run_id, **defaults | fields)


def turns(count, **fields):
    return [turn(f"run-{number}", **fields) for number in range(count)]


async def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not await condition():
        assert time.monotonic() < deadline, "timed out"
        await asyncio.sleep(0.02)


async def run(module, variables, *arguments):
    return await asyncio.to_thread(CliRunner().invoke, module.commands, arguments, env=variables)


class Rig:
    def __init__(self, database, settings):
        self.database = database
        self.settings = settings

    async def apply(self, **config):
        async with self.database.transaction() as db:
            await apply_config(db, "test", ConfigFile.model_validate(config), None)

    async def policy(self, agent="support", sample_rate=1, **fields):
        await self.apply(judging=[{"agent": agent, "sample_rate": sample_rate, **fields}])

    async def ingest(self, turns):
        async with self.database.transaction() as db:
            totals = Totals()
            stored = await store_turns(db, list(map(run_of, turns)), totals)
            snapshot = await read_snapshot(db)
            await queue_sample(db, sample_of(stored.exposed, snapshot), snapshot)
            await add_totals(db, totals)

    async def enrol(self, turns):
        """As `ingest`, and their users enter the experiment."""
        async with self.database.transaction() as db:
            work = Work(db, await read_snapshot(db), lambda member: None)
            await STORE[TURNS](work, list(map(as_stored, turns)))
            await add_totals(db, work.totals)

    @asynccontextmanager
    async def judging(self, **settings):
        pulse = Pulse()
        role = keep_judging(self.database, self.settings.model_copy(update=settings), pulse)
        tasks = list(
            map(asyncio.create_task, (role, Reporter(self.database, "judge", pulse).run()))
        )
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task

    async def judge_all(self, **settings):
        async with self.judging(**settings):
            await self.until_pending(0)

    async def audit(self, score, experiment="tone"):
        """Reviews every turn that is offered."""
        reviewer = Caller("test", "admin")
        async with self.database.transaction() as db:
            while task := await next_audit(db, experiment, reviewer):
                await review(db, AuditAnswer(audit_id=task.audit_id, value=score(task)), reviewer)

    async def until_pending(self, most):
        await self.until(f"SELECT count(*) <= {most} FROM judgments WHERE status = 'pending'")

    async def until(self, query, seconds=90):
        await until(lambda: self.call(value, query), seconds)

    async def call(self, function, *arguments, **options):
        async with self.database.transaction() as db:
            return await function(db, *arguments, **options)

    async def execute(self, statement):
        await self.call(lambda db: db.execute(statement))

    async def rows(self, query):
        return [tuple(each.values()) for each in await self.call(rows, query)]

    async def statuses(self):
        return dict(await self.rows("SELECT status, count(*) FROM judgments GROUP BY status"))

    async def totals(self, metric="rubric"):
        """The count and sum of all time, by variant."""
        found = await self.rows(
            "SELECT variant, sum(count)::int AS count, sum(total) AS total FROM bucket_parts"
            f" WHERE width = 0 AND metric = '{metric}' GROUP BY variant"
        )
        return {variant: (count, total) for variant, count, total in found}

    async def shown(self, run_id):
        return await self.call(judgments_of, await self.call(read_run, run_id))
