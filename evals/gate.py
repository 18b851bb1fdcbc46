"""The gate: minimums, a paired comparison with a baseline, and which side is to blame."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ..judges.evaluators.base import evaluator
from ..schemas.limits import EXCERPT_CHARACTERS, MOST_NAMED
from ..schemas.metrics import JUDGED_METRICS, Stage, family, stage_of
from ..schemas.results.judgments import LEAST_SCORED
from ..schemas.results.reports import Blame, CaseResult, Check, Fall, MetricSummary, Outcome
from ..stats.paired import PairedDifference, paired_difference
from .pins import scale

_DEFAULT_MARGIN_OF_SCALE = 0.05
# Means of floats miss round numbers: perfect precision can be 0.9999999999.
_ROUNDING = 1e-9
_WORST_FIRST: tuple[Outcome, ...] = ("failed", "could_not_judge", "inconclusive", "passed")

NEED_CONTEXTS = {
    name
    for name in JUDGED_METRICS
    if "contexts" in evaluator(name).needs + evaluator(name).needs_even_if_empty
}

Cases = Sequence[CaseResult]


def summarise(metric: str, cases: Cases) -> MetricSummary:
    scores = [case.scores[metric] for case in cases if metric in case.scores]
    return MetricSummary(
        mean=fmean(scores) if scores else None, scored=len(scores), total=len(cases)
    )


def outcome_of(checks: Iterable[Check]) -> Outcome:
    outcomes: list[Outcome] = [check.outcome for check in checks]
    return min(outcomes, key=_WORST_FIRST.index) if outcomes else "passed"


@dataclass(frozen=True)
class Gate:
    metrics: Sequence[str]
    minimums: Mapping[str, float] = field(default_factory=dict)
    baseline: Cases = ()
    # The metrics to compare, each with the reason why it cannot be, or None.
    compared: Mapping[str, str | None] = field(default_factory=dict)
    margin: float | None = None

    def check(self, cases: Cases) -> list[Check]:
        checks = [_minimum(metric, least, cases) for metric, least in self.minimums.items()]
        checks += [self._compare(metric, cases) for metric in self.compared]
        gated = {family(metric) for metric in (*self.minimums, *self.compared)}
        for metric in self.metrics:
            failures = sum(case.unscored.get(metric) == "failed" for case in cases)
            scored = summarise(metric, cases).scored
            if metric not in gated and failures and failures >= scored:
                checks.append(_coverage(metric, "could_not_judge", _too_few(metric, cases)))
        if cases and all(case.error and _at_the_bottom(case) for case in cases):
            reason = f"the target failed on every case: {cases[0].error}"
            checks.append(_coverage(None, "failed", reason))
        elif not checks and not any(case.scores for case in cases):
            checks.append(_coverage(None, "could_not_judge", "no case could be scored"))
        return checks

    def blame(self, cases: Cases) -> Blame | None:
        answered = [case for case in cases if case.error is None]
        failed = self._failed(answered)
        retrieval = [metric for metric in failed if stage_of(metric) is Stage.RETRIEVAL]
        if not failed:
            return "target" if len(answered) < len(cases) else None
        if not retrieval:
            supplied = [case for case in answered if case.contexts != []]
            starved = failed <= NEED_CONTEXTS and not self._failed(supplied)
            return "retrieval" if starved else "generation"
        # Bad contexts make bad answers, so the generator answers only for the other cases.
        for metric in retrieval:
            before = _by_content(metric, self.baseline)
            least = self.minimums.get(metric, 0)
            answered = [
                case
                for case in answered
                if case.scores.get(metric, 0) >= max(before.get(case.id) or 0, least) - _ROUNDING
            ]
        return "both" if Stage.GENERATION in map(stage_of, self._failed(answered)) else "retrieval"

    def falls(self, cases: Cases, first: Iterable[str | None] = ()) -> list[Fall]:
        """The cases that fell furthest, each once. Falls in the `first` metrics lead."""
        leading = {family(metric) for metric in first if metric}
        ranked = []
        for metric in self.metrics:
            low, high = scale(metric)
            comparable = metric in self.compared and self.compared[metric] is None
            before = _by_content(metric, self.baseline) if comparable else {}
            now = _by_content(metric, cases)
            for case in cases:
                was = before.get(case.id) if comparable else high
                if was is None or case.id not in now or (now[case.id] is None and not comparable):
                    continue
                if (drop := (was - _or_lowest(now[case.id], metric)) / (high - low)) > _ROUNDING:
                    rank = (metric not in leading, -drop, case.id, case.scores.get(metric, low))
                    ranked.append((rank, case, metric, before.get(case.id)))
        falls: dict[str, Fall] = {}
        for _, case, metric, was in sorted(ranked, key=lambda each: each[0]):
            if case.id not in falls and len(falls) < MOST_NAMED:
                falls[case.id] = Fall(
                    id=case.id,
                    question=case.question[:EXCERPT_CHARACTERS],
                    answer=case.answer and case.answer[:EXCERPT_CHARACTERS],
                    metric=metric,
                    baseline=was,
                    score=case.scores.get(metric),
                    reason=case.reasons.get(metric, "")[:EXCERPT_CHARACTERS],
                )
        return list(falls.values())

    def _failed(self, cases: Cases) -> set[str]:
        checks = self.check(cases)
        return {family(each.metric) for each in checks if each.metric and each.outcome == "failed"}

    def _compare(self, metric: str, cases: Cases) -> Check:
        check = Check(metric=metric, kind="baseline", outcome="could_not_judge", reason="")
        if obstacle := self.compared[metric]:
            check.reason = obstacle
            return check
        low, high = scale(metric)
        margin = _DEFAULT_MARGIN_OF_SCALE * (high - low) if self.margin is None else self.margin
        before, now = _by_content(metric, self.baseline), _by_content(metric, cases)
        # A case that only one side could be scored on, as after a refusal, is lowest on the other.
        differences = [
            _or_lowest(now[key], metric) - _or_lowest(was, metric)
            for key, was in before.items()
            if key in now and (was, now[key]) != (None, None)
        ]
        lost = [low - was for key, was in before.items() if key not in now and was is not None]
        found, at_worst = paired_difference(differences), paired_difference(differences + lost)
        loss = (
            f"{len(lost)} of the baseline's {len(differences) + len(lost)} scored cases"
            " are missing, edited or could not be judged"
        )
        if found is None or at_worst is None:
            check.reason = loss if lost else "a comparison needs at least 2 scored cases"
            return check
        check.difference, check.interval = found.mean, (found.low, found.high)
        change = (
            f"{found.mean:+.3f} [{found.low:+.3f}, {found.high:+.3f}] on {len(differences)} cases"
        )
        # Nobody knows how the lost cases would score, so a pass must hold with them at the bottom.
        outcome = _decide(at_worst, margin)
        if _decide(found, margin) == "failed":
            fell = "fell" if found.high < 0 else f"the mean fell by more than {margin:g}"
            check.outcome, check.reason = "failed", f"{fell}: {change}"
        elif outcome == "failed" or len(differences) < LEAST_SCORED * len(differences + lost):
            check.reason = f"{loss}, which could hide a fall"
        elif not _is_covered(metric, self.baseline, ("failed",)):
            check.reason = f"in the baseline, {_too_few(metric, self.baseline)}"
        elif not _is_covered(metric, cases, ("failed",)):
            check.reason = _too_few(metric, cases)
        elif outcome == "passed":
            check.outcome, check.reason = outcome, f"no fall of {margin:g} or more: {change}"
        else:
            check.outcome, check.cases_needed = outcome, at_worst.cases_needed(margin)
            check.reason = f"cannot rule out a fall of {margin:g}: {change}"
            if lost:
                check.reason += f"; {loss}"
            elif (check.cases_needed or 0) > len(differences):
                check.reason += f"; it would take about {check.cases_needed:,} cases"
        return check


def _decide(difference: PairedDifference, margin: float) -> Outcome:
    # Few cases prove no fall, but one that is past the margin must not get through for that.
    if difference.high < -_ROUNDING or difference.mean < -margin - _ROUNDING:
        return "failed"
    return "passed" if difference.low > -margin - _ROUNDING else "inconclusive"


def _minimum(metric: str, least: float, cases: Cases) -> Check:
    mean = summarise(metric, cases).mean
    if mean is None or not _is_covered(metric, cases, ("failed", "not_applicable")):
        outcome, reason = "could_not_judge", _too_few(metric, cases)
    elif mean >= least - _ROUNDING:
        outcome, reason = "passed", f"{mean:.4g} meets the minimum of {least:g}"
    else:
        outcome, reason = "failed", f"{mean:.4g} is below the minimum of {least:g}"
    return Check(metric=metric, kind="minimum", outcome=outcome, reason=reason)


def _coverage(metric: str | None, outcome: Outcome, reason: str) -> Check:
    return Check(metric=metric, kind="coverage", outcome=outcome, reason=reason)


def _at_the_bottom(case: CaseResult) -> bool:
    return all(score == scale(metric)[0] for metric, score in case.scores.items())


def _is_covered(metric: str, cases: Cases, gaps: tuple[str, ...]) -> bool:
    scored = sum(metric in case.scores for case in cases)
    missed = sum(case.unscored.get(family(metric)) in gaps for case in cases)
    return scored >= LEAST_SCORED * (scored + missed)


def _too_few(metric: str, cases: Cases) -> str:
    name = family(metric)
    gaps = [case for case in cases if name in case.unscored]
    telling = min(gaps, key=lambda case: case.unscored[name] == "skipped", default=None)
    cause = telling and telling.reasons.get(name, "")[:EXCERPT_CHARACTERS]
    count = f"only {summarise(metric, cases).scored} of {len(cases)} scored"
    return f"{count} ({cause})" if cause else count


def _by_content(metric: str, cases: Cases) -> dict[str, float | None]:
    """Each case's score, or None where none applies. Rows that repeat a case are averaged."""
    scores: dict[str, list[float]] = defaultdict(list)
    for case in cases:
        if metric in case.scores:
            scores[case.id].append(case.scores[metric])
        elif case.unscored.get(metric) == "not_applicable":
            scores.setdefault(case.id, [])
    return {key: fmean(each) if each else None for key, each in scores.items()}


def _or_lowest(score: float | None, metric: str) -> float:
    return scale(metric)[0] if score is None else score
