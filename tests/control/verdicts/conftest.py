"""An experiment on real Postgres, fed in process by the worker's own storing code."""

import itertools
import json
from datetime import UTC, datetime

import pytest

from splitjudge.control.experiments.launch import launch
from splitjudge.control.verdicts.rounds import current_results
from splitjudge.schemas.config.experiments import ExperimentSpec
from splitjudge.schemas.config.plans import MetricSpec
from splitjudge.schemas.config.policies import JudgingPolicy
from splitjudge.schemas.events import OutcomeRecorded, TurnCompleted
from splitjudge.schemas.topics import FEEDBACK, TURNS
from splitjudge.sinks.config import configuration
from splitjudge.sinks.database import rows
from splitjudge.sinks.events.scores import Score, facts_of, store_scores
from splitjudge.sinks.totals.fold import Totals
from splitjudge.sinks.totals.slices import add_slices
from splitjudge.sinks.totals.sums import add_totals
from splitjudge.streams.ingest.records import as_stored
from splitjudge.streams.ingest.rows import STORE, Work


class Trial:
    def __init__(self, database):
        self.database = database
        self._numbers = itertools.count()

    async def launch(self, labels=("a", "b"), metrics=(), **plan):
        spec = {"id": "e", "agent": "bot", "primary": "quality", "min_users": 20, "min_duration": 0}
        variants = [{"label": label} for label in labels]
        async with self.database.transaction() as db:
            usual = {"name": "quality"}, {"name": "waste", "better": "lower"}
            for metric in (MetricSpec(**each) for each in (*usual, *metrics)):
                await configuration.note_applied(db, "metrics", metric.name, metric)
            if "context_overlap" in str(plan):
                policy = JudgingPolicy(agent="bot", evaluators=["context_overlap"], sample_rate=1)
                await configuration.note_applied(db, "judging", "bot", policy)
            await launch(db, "test", ExperimentSpec(**spec | plan, variants=variants), None)

    def turn(self, variant, user, **fields):
        return TurnCompleted(
            **{
                "run_id": f"run-{next(self._numbers)}",
                "user_id": f"{variant}{user}" if isinstance(user, int) else user,
                "agent": "bot",
                "experiment": "e",
                "variant": variant,
                "time": datetime.now(UTC),
            }
            | fields
        )

    async def store(self, events, topic=TURNS):
        async with self.database.transaction() as db:
            work = Work(db, await configuration.read_snapshot(db), lambda member: None)
            await STORE[topic](work, list(map(as_stored, events)))
            await add_totals(db, work.totals)

    async def outcomes(self, *outcomes):
        """Each is a user, a value of `revenue`, and perhaps a dict of other fields."""
        events = (
            {
                "outcome_id": f"o{next(self._numbers)}",
                "metric": "revenue",
                "time": datetime.now(UTC),
            }
            | {"user_id": user, "value": value}
            | dict(*more)
            for user, value, *more in outcomes
        )
        await self.store((OutcomeRecorded(**each) for each in events), FEEDBACK)

    async def users(self, variant, count, quality, start=0, **fields):
        """One turn each, with a quality of half a point either side of the one given."""
        await self.store(
            self.turn(variant, n, metrics={"quality": quality + n % 2 - 0.5}, **fields)
            for n in range(start, start + count)
        )

    async def judge(self, score_of):
        """Finishes the pending judgments: `score_of(run)` is a number, or else a status."""
        pending = (
            "SELECT runs.*, input, output FROM runs JOIN run_texts USING (run_id)"
            " JOIN judgments j USING (run_id) WHERE j.status = 'pending'"
            " ORDER BY runs.time, j.id"
        )
        async with self.database.transaction() as db:
            scores, totals = [], Totals()
            for run in await rows(db, pending):
                found = score_of(run)
                if not isinstance(found, str):
                    scores.append(
                        Score(facts_of(run), "context_overlap", found, "judge", run["time"])
                    )
                status, given = (
                    (found, {})
                    if isinstance(found, str)
                    else ("scored", {"context_overlap": found})
                )
                await db.execute(
                    "UPDATE judgments SET status = %s, scores = %s, tokens = 100 WHERE run_id = %s",
                    [status, json.dumps(given), run["run_id"]],
                )
            await store_scores(db, scores, totals)
            await add_slices(db, totals)
            totals.user_scores.clear()
            await add_totals(db, totals)

    async def results(self, experiment="e"):
        return await current_results(self.database, experiment)

    async def call(self, function, *arguments, **options):
        async with self.database.transaction() as db:
            return await function(db, *arguments, **options)

    async def sql(self, query):
        async with self.database.transaction() as db:
            cursor = await db.execute(query)
            return await cursor.fetchall() if cursor.description is not None else None


@pytest.fixture
def trial(database):
    return Trial(database)
