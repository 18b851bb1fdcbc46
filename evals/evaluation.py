"""`evaluate`: the whole offline evaluation, for the command and for Python."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from anyio.from_thread import start_blocking_portal
from pydantic import BaseModel, Field, ValidationError
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..dataset.cases import Dataset
from ..judges.evaluators.base import evaluator
from ..schemas.config.served import PromptVersion
from ..schemas.errors import Refusal, explain
from ..schemas.fields import Amount, Id, Number
from ..schemas.metrics import EvaluatorName, family
from ..schemas.results.judgments import Sample
from ..schemas.results.reports import CaseResult, Check, Report
from ..schemas.settings import Settings, load_settings
from . import inputs
from .cache import JudgmentCache
from .gate import Gate, outcome_of, summarise
from .inputs import PathLike
from .output import say
from .pins import pin_evaluators, prices_in
from .scorer import Scorer
from .server import fetch_prompt
from .targets import Function, Target, find_target, name_of


class _Options(BaseModel):
    agent: Id
    metrics: Annotated[list[str], Field(min_length=1)] | None
    minimums: dict[str, Number]
    margin: Amount | None
    repeats: Annotated[int, Field(ge=1, le=100)]
    concurrency: Annotated[int, Field(ge=1, le=1000)]


def evaluate(
    dataset: Any,
    *,
    target: str | Function | None = None,
    prompt: str | None = None,
    agent: str | None = None,
    columns: Mapping[str, str] | None = None,
    metrics: Sequence[str] | None = None,
    minimums: Mapping[str, float] | None = None,
    baseline: Report | PathLike | None = None,
    margin: float | None = None,
    repeats: int = 1,
    rubric: Mapping[str, Any] | PathLike | None = None,
    checks: Mapping[str, Any] | PathLike | None = None,
    concurrency: int = 32,
    cache: PathLike | None = ".splitjudge-cache",
) -> Report:
    """Scores a file, a dict of columns, a list of rows, a DataFrame or a Hugging Face Dataset.

    The arguments are those of `splitjudge eval`. Bad input raises a Refusal; everything else,
    a dead judge included, is told by the report's `outcome`.
    """
    file = Path(dataset) if isinstance(dataset, str | os.PathLike) else None
    try:
        options = _Options(
            agent=agent or (file and file.stem) or "default",
            metrics=None if metrics is None else list(metrics),
            minimums=dict(minimums or {}),
            margin=margin,
            repeats=repeats,
            concurrency=concurrency,
        )
    except ValidationError as error:
        raise Refusal(explain(error.errors())) from None
    if margin is not None and baseline is None:
        raise Refusal("a margin is the fall allowed from a baseline: give the baseline too")

    settings = load_settings()
    data = inputs.load_dataset(dataset, columns)
    before = None if baseline is None else inputs.load_baseline(baseline, options.agent, settings)
    judged_by = inputs.load_rubrics(rubric, options.agent)
    required = _required(options, before)
    pins = pin_evaluators(required, checks or rubric, before)
    inputs.check_minimums(options.minimums, judged_by.values(), pins)
    answerer = _choose_target(target, prompt, agent, settings)
    chosen = inputs.choose_metrics(
        required, metrics is not None, data.cases, _given(data, answerer), settings, pins
    )
    if before and not set(chosen) & set(before.metrics):
        raise Refusal(f"the baseline has none of these metrics, only {', '.join(before.metrics)}")

    judgments = JudgmentCache(None if cache is None else Path(cache), settings, judged_by)
    scorer = Scorer(
        settings, answerer, chosen, judged_by, judgments, options.repeats, options.concurrency, pins
    )
    scorer.prices = prices_in(checks or rubric)
    cases = _score(scorer, data)
    chosen = _drop_unanswerable(chosen, required, cases)
    shown = [name for each in chosen for name in scorer.metrics_of(each)]
    report = Report(
        time=datetime.now(UTC),
        agent=options.agent,
        dataset=file and file.name,
        columns=data.named_sources,
        target=name_of(answerer),
        repeats=options.repeats,
        judge_model=settings.judge_model,
        embedding_model=settings.embedding_model,
        rubric=judged_by["rubric"] if "rubric" in chosen else None,
        evaluator_versions=dict(sorted(scorer.versions.items())),
        outcome="could_not_judge",
        metrics={name: summarise(name, cases) for name in shown},
        warnings=[judgments.fault] if judgments.fault else [],
        usage=scorer.usage,
        cases=cases,
    )
    if scorer.outage:
        outage = Check(metric=None, kind="coverage", outcome=report.outcome, reason=scorer.outage)
        report.checks = [outage]
    else:
        _apply_gate(report, chosen, options, before and _paired(before, data, scorer))
    return report


def _choose_target(
    target: str | Function | None, prompt: str | None, agent: str | None, settings: Settings
) -> Target:
    if prompt is None:
        return None if target is None else find_target(target)
    if target is not None or agent is None:
        raise Refusal("a stored prompt needs its agent's name, and takes the place of a target")
    settings.need("judge_model")
    return fetch_prompt(settings, agent, prompt)


def _given(data: Dataset, target: Target) -> set[str]:
    if target is None:
        return data.fields
    return data.fields | (
        {"output"} if isinstance(target, PromptVersion) else {"output", "contexts"}
    )


def _required(options: _Options, baseline: Report | None) -> dict[str, str]:
    """A build that has lost its judge settings must not pass on the metrics that remain."""
    required = dict.fromkeys(options.metrics or (), "the list of metrics")
    required |= dict.fromkeys(map(family, options.minimums), "a minimum")
    if baseline and options.metrics is None:
        required = dict.fromkeys(map(family, baseline.metrics), "the baseline") | required
    return required


def _score(scorer: Scorer, data: Dataset) -> list[CaseResult]:
    console = Console(stderr=True)
    if data.guessed or data.named_sources.keys() != set(data.sources.values()):
        taken = (f"{name} from {path}" for name, path in data.named_sources.items())
        say(console, f"Columns taken: {', '.join(taken)}.")
    if data.ignored:
        say(console, f"Columns not used: {', '.join(data.ignored[:20])}.")
    if scorer.target is not None and "output" in data.fields:
        say(console, "The answer column is not used: the target answers.")
    if estimate := scorer.estimate(data.cases):
        say(console, estimate)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    is_watched = console.is_terminal or console.is_jupyter
    with (
        Progress(*columns, console=console, transient=True, disable=not is_watched) as progress,
        # A loop of its own, in another thread, since a notebook's is already running.
        start_blocking_portal() as portal,
    ):
        task = progress.add_task("Evaluating", total=len(data.cases) * scorer.repeats)
        return portal.call(scorer.score, data.cases, lambda: progress.advance(task))


def _paired(baseline: Report, data: Dataset, scorer: Scorer) -> Report:
    """An older baseline knew its cases by fewer columns, unopened. They get their new ids."""
    if baseline.columns is not None or data.former == data.cases:
        return baseline
    ids: defaultdict[str, list[str]] = defaultdict(list)
    for former, case in zip(data.former, data.cases, strict=True):
        ids[scorer.id_of(former)].append(scorer.id_of(case))
    # Cases that shared an id then are in the order of the file.
    cases = [
        each.model_copy(update={"id": ids[each.id].pop(0)}) if ids[each.id] else each
        for each in baseline.cases
    ]
    return baseline.model_copy(update={"cases": cases})


def _drop_unanswerable(
    metrics: list[EvaluatorName], required: Iterable[str], cases: list[CaseResult]
) -> list[EvaluatorName]:
    """Only now is it known whether the target says what it retrieved."""
    if any(case.contexts is not None for case in cases) or not any(case.answer for case in cases):
        return metrics
    bare = Sample("text", "text", None, "text", ["text"])
    dropped = [name for name in metrics if name not in required and evaluator(name).lacks(bare)]
    if dropped == metrics:
        return metrics
    for case in cases:
        for name in dropped:
            for results in (case.scores, case.unscored, case.reasons):
                results.pop(name, None)
    return [name for name in metrics if name not in dropped]


def _apply_gate(
    report: Report, metrics: list[EvaluatorName], options: _Options, baseline: Report | None
) -> None:
    compared = {
        name: inputs.why_incomparable(name, baseline, report)
        for name in metrics
        if baseline and name in baseline.metrics
    }
    earlier = baseline.cases if baseline else []
    gate = Gate(metrics, options.minimums, earlier, compared, options.margin)
    report.checks = gate.check(report.cases)
    report.outcome = outcome_of(report.checks)
    if report.outcome == "failed":
        report.blame = gate.blame(report.cases)
    failing = [check.metric for check in report.checks if check.outcome != "passed"]
    report.falls = gate.falls(report.cases, failing)

    total = len(report.cases)
    if errors := [case.error for case in report.cases if case.error]:
        report.warnings.append(f"the target failed on {len(errors)} of {total} cases: {errors[0]}")
    if baseline:
        if others := [name for name in metrics if name not in compared]:
            report.warnings.append(f"not in the baseline, so not compared: {', '.join(others)}")
        old, new = ({case.id for case in each} for each in (earlier, report.cases))
        if old != new:
            changes = f"{len(new - old)} cases are new, and {len(old - new)} are gone"
            report.warnings.append(f"since the baseline, {changes}")
