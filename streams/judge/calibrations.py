"""The judge role's part in a calibration: judging audited turns with each candidate."""

from collections.abc import Collection
from dataclasses import replace

from ...control.judging.costs import over_benchmark_budget
from ...judges.judge import Judge, JudgeUnavailable
from ...schemas.results.judgments import Judgment, Sample
from ...sinks.config.configuration import SnapshotCache
from ...sinks.database import Connection, Database, Row
from ...sinks.judgments import candidates, leases
from ...sinks.judgments.queue import Finished
from ...sinks.judgments.spend import charge
from ...sinks.judgments.threads import read_subjects
from ...sinks.traces.prices import read_prices
from .jobs import Job, count_spend, question_in


class CandidateScores:
    table: leases.Table = "candidate_scores"

    def __init__(self, database: Database, judge: Judge) -> None:
        self._database, self._judge = database, judge
        self._snapshots = SnapshotCache()

    async def take(self, most: int, held: Collection[int]) -> list[Job]:
        async with self._database.transaction() as db:
            if leased := await candidates.lease(db, most, held):
                self._judge.prices = await read_prices(db)
            return [await self._prepare(db, each) for each in leased]

    async def perform(self, job: Job) -> None:
        try:
            judgment = await job.judged_by(self._judge)
        except JudgeUnavailable as error:
            judgment = Judgment("skipped", error.reason)
        job.finished = Finished(job.row, replace(judgment, calls=job.calls))

    async def store(self, jobs: Collection[Job]) -> None:
        if not jobs:
            return
        done = [(job.row, job.finished.judgment) for job in jobs if job.finished]
        calls = [(job.row["agent"], call) for job in jobs for call in job.calls]
        async with self._database.transaction() as db:
            await candidates.finish(db, done)
            await leases.hand_back(db, self.table, [job.row for job in jobs])
            # A person waits for the figures, so a model that cannot be used is told, not awaited.
            skipped = {
                row["candidate"]: each.reason for row, each in done if each.status == "skipped"
            }
            for candidate, reason in skipped.items():
                await candidates.skip_waiting(db, candidate, reason)
            await charge(db, calls, of_benchmarks=True)
        count_spend(call for _, call in calls)

    async def _prepare(self, db: Connection, leased: Row) -> Job:
        snapshot = await self._snapshots.get(db)
        run_id, evaluator, rubric, model = candidates.setup_of(leased).wanted(leased["run_id"])
        samples = await read_subjects(db, [run_id], evaluator in snapshot.conversational)
        sample, pin = samples.get(run_id, Sample()), question_in(leased, snapshot).pin
        job = Job(leased, sample, model, rubric, pin, has_budget=True)
        if reason := await over_benchmark_budget(db, snapshot.policies.get(leased["agent"])):
            job.settled = Judgment("skipped", reason)
        return job
