"""Answers and judges every case, a bounded number at a time."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import product
from statistics import fmean

from pydantic_core import to_json

from ..events.masks import Masker
from ..events.prices import OwnPrices, price
from ..judges.answers import Answer, TargetFailed
from ..judges.evaluators.base import evaluator
from ..judges.judge import Judge, JudgeUnavailable
from ..schemas.characters import clean_text
from ..schemas.config.evaluators import EvaluatorPin
from ..schemas.config.rubrics import Rubric
from ..schemas.config.served import PromptVersion
from ..schemas.limits import EXCERPT_CHARACTERS
from ..schemas.metrics import (
    CONVERSATION,
    EvaluatorName,
    Stage,
    needs_model,
    stage_of,
)
from ..schemas.results.judgments import Judgment, ModelCall, Sample, total
from ..schemas.results.reports import CaseResult, Unscored, Usage
from ..schemas.settings import Settings
from .cache import JudgmentCache
from .gate import NEED_CONTEXTS
from .inputs import as_if_answered
from .pins import scale
from .targets import Ask, Target, open_target

_NOTHING_RETRIEVED = "nothing was retrieved"


@dataclass
class Scorer:
    settings: Settings
    target: Target
    metrics: list[EvaluatorName]
    # By evaluator.
    rubrics: dict[str, Rubric]
    cache: JudgmentCache
    repeats: int
    concurrency: int
    pins: dict[str, EvaluatorPin] = field(default_factory=dict)
    prices: OwnPrices = field(default_factory=dict)

    usage: Usage = field(default_factory=Usage)
    versions: dict[str, str] = field(default_factory=dict)
    # Why the judge stopped the run, if it did.
    outage: str | None = None

    def id_of(self, case: Sample) -> str:
        """The id under which a case of the dataset appears in the report."""
        return self._blank(case).id

    def metrics_of(self, evaluator: str) -> list[str]:
        return [evaluator, *(self.rubrics[evaluator].metrics if evaluator in self.rubrics else ())]

    def estimate(self, cases: list[Sample]) -> str | None:
        """What the judge will cost, in words. Answers yet to come are guessed from the dataset."""
        paid: list[EvaluatorName] = [each for each in self.metrics if needs_model(each)]
        if not paid:
            return None
        judgments = tokens_in = tokens_out = 0
        for case, metric, repeat in product(cases, paid, range(self.repeats)):
            sample = self._masked(case if self.target is None else as_if_answered(case))
            chosen = evaluator(metric, self.pins.get(metric))
            if chosen.lacks(sample) or self.cache.get(self.cache.key(chosen, sample, repeat)):
                continue
            read, written = chosen.tokens(sample, self.rubrics.get(metric))
            judgments, tokens_in, tokens_out = judgments + 1, tokens_in + read, tokens_out + written
        if not judgments:
            return "Every judgment is in the cache."
        model = self.settings.judge_model
        # Prices rise with the size of one request, so the mean one is priced.
        mean = tokens_in // judgments, tokens_out // judgments
        each = price(model, *mean, 0, datetime.now(UTC), own=self.prices)
        cost = "at an unknown price" if each is None else f"${each * judgments:,.2f}"
        guess = "" if self.target is None else ", less what is cached; long answers cost more"
        tokens = f"about {tokens_in + tokens_out:,} tokens"
        return f"Estimate: {judgments:,} judgments by {model}, {tokens}, {cost}{guess}."

    async def score(self, cases: list[Sample], advance: Callable[[], None]) -> list[CaseResult]:
        attempts: list[dict[int, CaseResult]] = [{} for _ in cases]
        queue = product(range(len(cases)), range(self.repeats))

        async def work(judge: Judge) -> None:
            async with open_target(self.target, judge) as ask:
                for index, repeat in queue:
                    attempts[index][repeat] = await self._attempt(cases[index], repeat, ask, judge)
                    advance()
                    # A case that needs no network never waits, and could not be interrupted.
                    await asyncio.sleep(0)

        async with Judge(self.settings) as judge:
            judge.prices = self.prices
            try:
                async with asyncio.TaskGroup() as workers:
                    for _ in range(self.concurrency):
                        workers.create_task(work(judge))
            except* JudgeUnavailable as outages:
                self.outage = f"the judge is unavailable: {outages.exceptions[0]}"
        if not isinstance(self.target, PromptVersion | None):
            self._score_empty_retrievals([each for done in attempts for each in done.values()])
        return [
            _merged([done[repeat] for repeat in sorted(done)]) if done else self._unreached(case)
            for case, done in zip(cases, attempts, strict=True)
        ]

    def _score_empty_retrievals(self, results: list[CaseResult]) -> None:
        """A target that says what it retrieved must not escape a metric by saying nothing."""
        if all(result.contexts is None for result in results):
            return
        for result in (each for each in results if not each.contexts and not each.error):
            result.contexts = []
            for metric in self.metrics:
                if metric in NEED_CONTEXTS and result.unscored.get(metric) == "not_applicable":
                    del result.unscored[metric]
                    result.scores |= self._lowest(metric)
                    result.reasons[metric] = _NOTHING_RETRIEVED

    async def _attempt(self, case: Sample, repeat: int, ask: Ask, judge: Judge) -> CaseResult:
        result = self._blank(case)
        try:
            answer = await ask(case)
        except TargetFailed as error:
            answer = Answer(None)
            result.error = Masker(self.settings).text(clean_text(str(error)))[:EXCERPT_CHARACTERS]
        self._count([answer.call] if answer.call else [])
        tool_calls = answer.tool_calls if self.target is not None else case.tool_calls
        sample = self._masked(
            replace(case, output=answer.text, contexts=answer.contexts, tool_calls=tool_calls)
        )
        result.answer, result.contexts = sample.output, sample.contexts
        for metric in self.metrics:
            if reason := evaluator(metric).lacks(as_if_answered(case)):
                judgment = Judgment("skipped", reason)
            elif reason := _why_lowest(metric, result):
                judgment = Judgment("scored", reason, self._lowest(metric))
            else:
                judgment = await self._judge(metric, sample, repeat, judge)
            result.scores |= judgment.scores
            result.reasons |= _reasons(metric, judgment)
            if judgment.status != "scored":
                result.unscored[metric] = _UNSCORED.get(judgment.status, "failed")
            if judgment.evaluator_version:
                self.versions[metric] = self._version(metric, judgment.evaluator_version)
        return result

    def _version(self, metric: str, given: str) -> str:
        """A report has no copy of the rubric for conversations, and a file numbers none."""
        if metric != CONVERSATION:
            return given
        return hashlib.sha256(to_json(self.rubrics[metric].criteria)).hexdigest()[:12]

    async def _judge(
        self, metric: EvaluatorName, sample: Sample, repeat: int, judge: Judge
    ) -> Judgment:
        pin = self.pins.get(metric)
        chosen = evaluator(metric, pin)
        if not chosen.needs_model or chosen.lacks(sample):
            return await judge.evaluate(metric, sample, pin=pin)
        key = self.cache.key(chosen, sample, repeat)
        if judgment := self.cache.get(key):
            self.usage.cached += 1
            return judgment
        judgment = await judge.evaluate(metric, sample, rubric=self.rubrics.get(metric), pin=pin)
        self._count(judgment.calls)
        self.cache.put(key, judgment)
        return judgment

    def _masked(self, sample: Sample) -> Sample:
        """Only the target sees what the masking settings hide."""
        return sample.rewritten(Masker(self.settings).text)

    def _blank(self, case: Sample) -> CaseResult:
        case = self._masked(case)
        identity: list[object] = [case.input, case.reference, sorted(case.reference_contexts or ())]
        # A case without them keeps the id that it has in a baseline of format 1.
        if case.history or case.variables:
            identity.append(json.dumps([case.history or [], case.variables or {}], sort_keys=True))
        digest = hashlib.sha256(to_json(identity)).hexdigest()[:16]
        return CaseResult(id=digest, question=case.input or "", ground_truth=case.reference)

    def _lowest(self, metric: EvaluatorName) -> dict[str, float]:
        return dict.fromkeys(self.metrics_of(metric), scale(metric)[0])

    def _unreached(self, case: Sample) -> CaseResult:
        result = self._blank(case)
        result.unscored = dict.fromkeys(self.metrics, "failed")
        result.reasons = dict.fromkeys(self.metrics, "the run stopped before this case was done")
        return result

    def _count(self, calls: list[ModelCall]) -> None:
        usage = self.usage
        for call in calls:
            usage.calls += 1
            usage.tokens = total([usage.tokens, call.input_tokens, call.output_tokens])
            usage.cost_usd = total([usage.cost_usd, call.cost_usd])


_UNSCORED: dict[str, Unscored] = {"skipped": "skipped", "not_applicable": "not_applicable"}


def _why_lowest(metric: EvaluatorName, result: CaseResult) -> str | None:
    """An agent must not look better for giving nothing to judge."""
    if result.error:
        return f"the target failed: {result.error}"
    if stage_of(metric) is Stage.RETRIEVAL:
        return _NOTHING_RETRIEVED if result.contexts == [] else None
    return "the answer is empty" if result.answer is None else None


def _reasons(metric: EvaluatorName, judgment: Judgment) -> dict[str, str]:
    parts = (f"{name.partition('.')[2]}: {why}" for name, why in judgment.reasons.items())
    return {metric: judgment.reasons.get(metric) or " ".join(parts) or judgment.reason}


def _merged(attempts: list[CaseResult]) -> CaseResult:
    if len(attempts) == 1:
        return attempts[0]
    worst = min(attempts, key=lambda each: (each.error is None, sum(each.scores.values())))
    names = dict.fromkeys(name for each in attempts for name in each.scores)
    scores = {
        name: fmean(each.scores[name] for each in attempts if name in each.scores) for name in names
    }
    unscored = {name: why for name, why in worst.unscored.items() if name not in scores}
    return worst.model_copy(update={"scores": scores, "unscored": unscored})
