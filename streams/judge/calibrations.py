"""The judge role's part in a calibration: judging audited turns with each candidate."""

import asyncio
from dataclasses import dataclass, field, replace

from ...control.judging.costs import why_no_trial
from ...judges.judge import Judge, JudgeUnavailable
from ...schemas.config.evaluators import EvaluatorPin
from ...schemas.results.judgments import Judgment, ModelCall, Sample
from ...schemas.settings import Settings
from ...sinks.config.configuration import SnapshotCache
from ...sinks.database import Connection, Database, Row
from ...sinks.judgments import candidates, leases
from ...sinks.judgments.processes import charge
from ...sinks.judgments.threads import read_subjects
from ...sinks.traces.prices import read_prices
from .jobs import count_spend, question_in


@dataclass
class _Trial:
    leased: Row
    sample: Sample
    pin: EvaluatorPin | None
    judgment: Judgment | None = None
    calls: list[ModelCall] = field(default_factory=list)


class Calibrator:
    def __init__(self, database: Database, settings: Settings, judge: Judge) -> None:
        self._database, self._judge = database, judge
        self._at_once = settings.judge_concurrency
        self._snapshots = SnapshotCache()
        self._trials: list[_Trial] = []

    async def judge_some(self) -> bool:
        await self.store()
        async with self._database.transaction() as db:
            trials = await self._prepare(db, await candidates.lease(db, self._at_once))
        self._trials = trials
        async with asyncio.TaskGroup() as calls:
            for trial in trials:
                if not trial.judgment:
                    calls.create_task(self._perform(trial))
        return bool(trials)

    async def renew(self, db: Connection) -> None:
        await leases.renew(db, "candidate_scores", [each.leased for each in self._trials])

    async def store(self) -> None:
        if not self._trials:
            return
        done = [(each.leased, each.judgment) for each in self._trials if each.judgment]
        calls = [(each.leased["agent"], call) for each in self._trials for call in each.calls]
        async with self._database.transaction() as db:
            await candidates.finish(db, done)
            await leases.hand_back(db, "candidate_scores", [each.leased for each in self._trials])
            # A person waits for the figures, so a model that cannot be used is told, not awaited.
            skipped = {
                row["candidate"]: each.reason for row, each in done if each.status == "skipped"
            }
            for candidate, reason in skipped.items():
                await candidates.skip_waiting(db, candidate, reason)
            await charge(db, calls, of_trials=True)
        self._trials = []
        count_spend(call for _, call in calls)

    async def _prepare(self, db: Connection, leased: list[Row]) -> list[_Trial]:
        if not leased:
            return []
        snapshot, trials = await self._snapshots.get(db), []
        self._judge.prices = await read_prices(db)
        for each in leased:
            reason = await why_no_trial(db, snapshot.policies.get(each["agent"]))
            run_id, is_whole = each["run_id"], each["evaluator"] in snapshot.conversational
            sample = (await read_subjects(db, [run_id], is_whole)).get(run_id, Sample())
            skipped = Judgment("skipped", reason) if reason else None
            trials.append(_Trial(each, sample, question_in(each, snapshot).pin, skipped))
        return trials

    async def _perform(self, trial: _Trial) -> None:
        wanted = candidates.setup_of(trial.leased).wanted(trial.leased["run_id"])
        try:
            judgment = await self._judge.evaluate(
                wanted.evaluator,
                trial.sample,
                rubric=wanted.rubric,
                model=wanted.model,
                pin=trial.pin,
                calls=trial.calls,
            )
        except JudgeUnavailable as error:
            judgment = Judgment("skipped", error.reason)
        trial.judgment = replace(judgment, calls=trial.calls)
