"""What a judge process does for each leased judgment: prepare it, judge it, store it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import structlog
from psycopg.errors import DataError, ProgramLimitExceeded

from ...control.experiments.changes import pin_judge_model
from ...control.judging.costs import over_benchmark_budget
from ...judges.evaluators.base import evaluator
from ...judges.judge import Judge, JudgeUnavailable
from ...judges.own_runs import judge_run
from ...policy.budget import Spend, has_limit, over_budget
from ...policy.questions import Question, asked_by, question_of
from ...policy.snapshot import Snapshot
from ...schemas.config.evaluators import EvaluatorPin
from ...schemas.config.rubrics import Rubric
from ...schemas.metrics import needs_model
from ...schemas.results.judgments import Judgment, ModelCall, Sample
from ...schemas.settings import Settings
from ...sinks.config.configuration import SnapshotCache, read_rubric
from ...sinks.database import Connection, Database, Row
from ...sinks.judgments import leases, queue
from ...sinks.judgments.checks import read_check_pins
from ...sinks.judgments.context import read_samples
from ...sinks.judgments.queue import Finished
from ...sinks.judgments.spend import charge, spend_today
from ...sinks.judgments.threads import read_conversations
from ...sinks.traces.prices import read_prices
from ...telemetry import metrics
from .pauses import Pauses

log = structlog.get_logger()

_MOST_LEASES = 5
_TOO_LONG = "the run's ids together are too long for Postgres to index a score by"
_REFUSED = "Postgres cannot store one of its values"
_ENDED = "its experiment ended while it waited"
_TRIMMED = "the run's text was cut to fit when it was sent"


@dataclass
class Job:
    row: Row
    sample: Sample
    model: str | None = None
    rubric: Rubric | None = None
    pin: EvaluatorPin | None = None
    # The experiments that ask just what it answers.
    asked_by: Collection[str] = ()
    of_conversation: bool = False
    # Its calls count against a daily limit.
    has_budget: bool = False
    # Set where the outcome is known without judging.
    settled: Judgment | None = None
    # Set by `perform`. A job that is not finished goes back to the queue.
    finished: Finished | None = None
    calls: list[ModelCall] = field(default_factory=list)

    @property
    def is_benchmark(self) -> bool:
        return self.row["kind"] == "eval-benchmark"

    async def judged_by(self, judge: Judge) -> Judgment:
        """Raises JudgeUnavailable."""
        return self.settled or await judge.evaluate(
            self.row["evaluator"],
            self.sample,
            rubric=self.rubric,
            model=self.model,
            pin=self.pin,
            calls=self.calls,
        )


class Preparer:
    def __init__(self, settings: Settings, judge: Judge) -> None:
        self._settings, self._judge = settings, judge
        self._snapshots = SnapshotCache()
        self._revision = -1
        self._checks: dict[str, EvaluatorPin] = {}
        self._rubrics: dict[tuple[str, int], Rubric | None] = {}

    async def prepare(self, db: Connection, leased: Sequence[Row]) -> list[Job]:
        """Gives each job all that it is judged with, or the reason why it is not judged."""
        if not leased:
            return []
        snapshot = await self._snapshots.get(db)
        ends = {r["id"]: r["run_id"] for r in leased if r["evaluator"] in snapshot.conversational}
        whole = await read_conversations(db, ends.values())
        jobs = [_job_for(row, whole.get(ends.get(row["id"], ""))) for row in leased]
        if snapshot.revision != self._revision:
            self._checks, self._judge.prices = await read_check_pins(db), await read_prices(db)
            self._revision = snapshot.revision
        asking: dict[str, list[str]] = {}
        for job in jobs:
            question, line = question_in(job.row, snapshot), queue.line_of(job.row)
            if line not in asking:
                asking[line] = asked_by(snapshot, job.row["agent"], question)
            job.pin = question.pin or self._checks.get(question.evaluator)
            job.asked_by = asking[line]
        unsettled = [job for job in jobs if not job.settled]
        if paid := [job for job in unsettled if needs_model(job.row["evaluator"])]:
            await self._prepare_calls(db, paid, snapshot)
        readers = [
            job
            for job in unsettled
            if not (job.settled or job.of_conversation)
            and evaluator(job.row["evaluator"], job.pin).reads_context
        ]
        samples = await read_samples(db, [job.row["run_id"] for job in readers])
        for job in readers:
            job.sample = samples.get(job.row["run_id"], job.sample)
        return jobs

    async def _prepare_calls(self, db: Connection, jobs: list[Job], snapshot: Snapshot) -> None:
        spent = await spend_today(db)
        for job in jobs:
            row, policy = job.row, snapshot.policies.get(job.row["agent"])
            if _was_overtaken(row, snapshot):
                job.settled = Judgment("skipped", _ENDED)
                continue
            if self._settings.judge_model and _is_unpinned(row, snapshot):
                for experiment in filter(snapshot.is_running, job.asked_by):
                    await pin_judge_model(db, experiment, self._settings.judge_model)
                await pin_judge_model(db, row["experiment"], self._settings.judge_model)
                # Not cached: this transaction may yet roll back.
                snapshot = await SnapshotCache().get(db)
            pinned = snapshot.judge_for(row["agent"], row["experiment"]).model
            job.model = pinned or self._settings.judge_model
            if row["rubric_id"]:
                job.rubric = await self._rubric(db, row["rubric_id"], row["rubric_version"])
            if job.is_benchmark:
                no_money = await over_benchmark_budget(db, policy)
            else:
                no_money = over_budget(policy, spent.get(row["agent"], Spend()))
            if (
                reason := evaluator(row["evaluator"]).unavailable(self._settings, job.model)
                or no_money
            ):
                job.settled = Judgment("skipped", reason)
            else:
                job.has_budget = job.is_benchmark or has_limit(policy)

    async def _rubric(self, db: Connection, id: str, version: int) -> Rubric | None:
        if (id, version) not in self._rubrics:
            self._rubrics[id, version] = await read_rubric(db, id, version)
        return self._rubrics[id, version]


def _job_for(row: Row, conversation: Sample | None) -> Job:
    job = Job(row, Sample(row["input"], row["output"], row["contexts"], row["reference"]))
    if conversation:
        job.sample, job.of_conversation = conversation, True
    if reason := evaluator(row["evaluator"]).lacks(job.sample):
        job.settled = Judgment("not_applicable", f"the run {reason}")
    elif row["attempts"] > _MOST_LEASES:
        job.settled = Judgment("failed", f"{_MOST_LEASES} judge processes died while they held it")
    return job


def question_in(row: Row, snapshot: Snapshot) -> Question:
    return question_of(snapshot, row["agent"], row["experiment"], row["evaluator"])


def _was_overtaken(row: Row, snapshot: Snapshot) -> bool:
    """Whether every verdict that it was sampled for has since become final."""
    wanting = map(snapshot.experiments.get, row["picked_by"] or [row["experiment"]])
    return not (row["requested"] or row["backfilled"]) and all(
        each and each.ended_at and row["created_at"] <= each.ended_at for each in wanting
    )


def _is_unpinned(row: Row, snapshot: Snapshot) -> bool:
    experiment = snapshot.experiments.get(row["experiment"])
    pin = experiment and experiment.judges.get(row["agent"])
    return pin is not None and pin.model is None


@dataclass
class Judgments:
    """One part of the queue. `only` and `but` name evaluators."""

    database: Database
    judge: Judge
    preparer: Preparer
    pauses: Pauses
    with_model: bool = False
    only: str | None = None
    but: Collection[str] = ()
    table: leases.Table = "judgments"

    async def take(self, most: int, held: Collection[int]) -> list[Job]:
        blocked = self.pauses.blocked_lines
        async with self.database.transaction() as db:
            leased = await queue.lease(
                db, self.with_model, most, held, blocked, only=self.only, but=self.but
            )
            return await self.preparer.prepare(db, leased)

    async def perform(self, job: Job) -> None:
        line = queue.line_of(job.row)
        if line in self.pauses.blocked_lines:
            return
        try:
            judgment = await job.judged_by(self.judge)
        except JudgeUnavailable as error:
            return self.pauses.begin(error, line)
        try:
            job.finished = _finished(job, judgment)
        except Exception as error:
            # One that cannot be stored must stop no other. The message could quote its text.
            reason = f"keeping its calls raised {type(error).__name__}"
            log.error("a judgment failed", run_id=job.row["run_id"], reason=reason)
            job.finished = Finished(job.row, Judgment("failed", reason))

    async def store(self, jobs: Collection[Job]) -> None:
        try:
            await _store_together(self.database, jobs)
        except (DataError, ProgramLimitExceeded):
            for job in jobs:
                try:
                    await _store_together(self.database, [job])
                except (DataError, ProgramLimitExceeded) as error:
                    reason = _REFUSED if isinstance(error, DataError) else _TOO_LONG
                    job.finished = Finished(job.row, Judgment("failed", reason))
                    await _store_together(self.database, [job])


def _finished(job: Job, judgment: Judgment) -> Finished:
    row = job.row
    if row["trimmed"] and judgment.status == "scored":
        judgment = replace(judgment, reason=f"{judgment.reason}; {_TRIMMED}")
    if not judgment.calls:
        return Finished(row, judgment, asked_by=job.asked_by, of_conversation=job.of_conversation)
    own = judge_run(judgment, row["evaluator"], row["run_id"], row["user_id"], datetime.now(UTC))
    return Finished(row, judgment, job.model, *own, job.asked_by, job.of_conversation)


async def _store_together(database: Database, jobs: Collection[Job]) -> None:
    """One transaction. What was spent is charged even where the judgment no longer counts."""
    if not jobs:
        return
    async with database.transaction() as db:
        counted = await queue.finish(db, [job.finished for job in jobs if job.finished])
        await leases.hand_back(db, "judgments", [job.row for job in jobs if not job.finished])
        for of_benchmarks in (False, True):
            part = (job for job in jobs if job.is_benchmark == of_benchmarks)
            await charge(
                db, ((job.row["agent"], call) for job in part for call in job.calls), of_benchmarks
            )
    for each in counted:
        metrics.JUDGMENTS.labels(each.job["evaluator"], each.judgment.status).inc()
    count_spend(call for job in jobs for call in job.calls)


def count_spend(calls: Iterable[ModelCall]) -> None:
    spend = Spend()
    for call in calls:
        spend.add(call)
    metrics.JUDGE_TOKENS.inc(spend.tokens)
    metrics.JUDGE_SPEND.inc(spend.usd)
