"""What a run is given, checked before anything is paid for."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..dataset.cases import Dataset, read_cases
from ..dataset.columns import Columns
from ..dataset.names import manual_name
from ..dataset.records import records_of
from ..dataset.tables import read_records
from ..events.parser import read_json
from ..judges.catalogue import catalogue, default_rubric
from ..judges.evaluators.base import evaluator
from ..policy.config_file import read_yaml
from ..schemas.config.evaluators import EvaluatorPin
from ..schemas.config.file import ConfigFile
from ..schemas.config.rubrics import Rubric, RubricSpec
from ..schemas.errors import Refusal, explain
from ..schemas.metrics import (
    BY_RUBRIC,
    CONVERSATION,
    JUDGED_METRICS,
    EvaluatorName,
    family,
    needs_model,
)
from ..schemas.results.judgments import Sample
from ..schemas.results.reports import REPORT_FORMAT, Report
from ..schemas.settings import Settings
from .pins import scale
from .server import fetch_baseline

PathLike = str | os.PathLike[str]

_MAX_FILE_BYTES = 1_000_000_000


def load_dataset(dataset: Any, asked: Mapping[str, str] | None = None) -> Dataset:
    is_file, columns = isinstance(dataset, str | os.PathLike), Columns(asked)
    try:
        if is_file:
            return read_cases(read_records(_read(dataset), os.fspath(dataset), columns), columns)
        return read_cases(records_of(dataset, columns), columns)
    except Refusal as error:
        raise Refusal(f"{dataset if is_file else 'the dataset'}: {error}") from None


def load_baseline(baseline: Report | PathLike, agent: str, settings: Settings) -> Report:
    if isinstance(baseline, Report):
        return baseline
    if isinstance(baseline, str) and baseline.startswith("branch:"):
        return fetch_baseline(settings, agent, baseline.removeprefix("branch:"))
    try:
        content = read_json(_read(baseline).removeprefix(b"\xef\xbb\xbf"))
        if not isinstance(content, dict) or "format" not in content:
            raise Refusal("not a report written by --json")
        if content["format"] != REPORT_FORMAT:
            raise Refusal(f"its format is {content['format']}; this release reads {REPORT_FORMAT}")
        return Report.model_validate(content)
    except ValidationError as error:
        raise Refusal(f"the baseline {baseline}: {explain(error.errors())}") from None
    except Refusal as error:
        raise Refusal(f"the baseline {baseline}: {error}") from None


def load_rubrics(source: Mapping[str, Any] | PathLike | None, agent: str) -> dict[str, Rubric]:
    """By evaluator: one rubric, or the agent's in a configuration file, or else the built-in."""
    built_in = [
        *map(default_rubric, BY_RUBRIC),
        *(e.rubric for e in catalogue() if e.agent == agent),
    ]
    given = [] if source is None else _given_rubrics(source, agent)
    return {each.evaluator: Rubric(**each.model_dump(), version=1) for each in built_in + given}


def _given_rubrics(source: Mapping[str, Any] | PathLike, agent: str) -> list[RubricSpec]:
    """The agent's own come last."""
    content = source if isinstance(source, Mapping) else read_yaml(Path(source))[0]
    try:
        if "rubrics" not in content:
            return [RubricSpec.model_validate(content)]
        listed = ConfigFile.model_validate(content).rubrics
    except ValidationError as error:
        raise Refusal(f"the rubric: {explain(error.errors())}") from None
    found = [e for of in ("default", agent) for e in listed if e.id == f"{e.evaluator}_{of}"]
    if not found:
        raise Refusal(f"there is no rubric_{agent} or rubric_default: name the --agent")
    return found


def as_if_answered(case: Sample, has_contexts: bool = True) -> Sample:
    """The case with stand-ins for what the agent gives: its own reference texts, where it can."""
    answer = case.reference or case.input
    contexts = (case.reference_contexts or [answer or ""])[:10] if has_contexts else None
    return replace(case, output=answer, contexts=contexts)


def choose_metrics(
    required: Mapping[str, str],
    only_required: bool,
    cases: list[Sample],
    given: set[str],
    settings: Settings,
    pins: Mapping[str, EvaluatorPin],
) -> list[EvaluatorName]:
    """`required` says what asks for each metric; `given` has the fields that the agent fills."""
    known = list(dict.fromkeys([*JUDGED_METRICS, *pins]))
    for name, asker in required.items():
        if name not in known:
            raise _unknown(name, asker, known)
    if "output" not in given and "contexts" not in given:
        raise Refusal("the dataset has no answer or contexts column: add one, or give a --target")
    chosen, obstacles = [], {}
    for name in known:
        unavailable = evaluator(name, pins.get(name)).unavailable(settings)
        if obstacle := _missing_columns(name, cases, given) or unavailable:
            obstacles[name] = obstacle
            if name in required:
                raise Refusal(f"{required[name]} asks for {name}, but {obstacle}")
        elif name in required or not (only_required or name == CONVERSATION):
            chosen.append(name)
    if not chosen:
        told = (f"for {name}, {obstacles[name]}" for name in ("rubric", "context_overlap"))
        raise Refusal(f"no metric can be computed: {'; '.join(told)}")
    return chosen


def check_minimums(
    minimums: Mapping[str, float], rubrics: Iterable[Rubric], pinned: Iterable[str]
) -> None:
    known = [
        *JUDGED_METRICS,
        *pinned,
        *(metric for each in rubrics for metric in each.metrics),
    ]
    for metric, least in minimums.items():
        if metric not in known:
            raise _unknown(metric, "a minimum", known)
        low, high = scale(metric)
        if math.isnan(least) or not min(0, low) <= least <= high or 0 < least < low:
            raise Refusal(f"{family(metric)} runs from {low:g} to {high:g}, so not to {least:g}")


def why_incomparable(metric: str, baseline: Report, report: Report) -> str | None:
    """Scores from two different judges differ whatever the agent does."""
    versions = [each.evaluator_versions.get(metric) for each in (baseline, report)]
    criteria = [
        each.rubric and {one.key: (one.description, one.weight) for one in each.rubric.criteria}
        for each in (baseline, report)
    ]
    if needs_model(metric) and (baseline.judge_model != report.judge_model):
        change = f"another judge model ({baseline.judge_model}, now {report.judge_model})"
    elif evaluator(metric).needs_embeddings and baseline.embedding_model != report.embedding_model:
        change = f"another embedding model ({baseline.embedding_model})"
    elif metric == "rubric" and criteria[0] != criteria[1]:
        change = "another rubric"
    elif metric != "rubric" and all(versions) and versions[0] != versions[1]:
        change = f"another version of the evaluator ({versions[0]}, now {versions[1]})"
    else:
        return None
    return f"the baseline was made with {change}: make a new baseline"


def _missing_columns(metric: EvaluatorName, cases: list[Sample], given: set[str]) -> str | None:
    reason = None
    for case in cases:
        sample = as_if_answered(case, "contexts" in given)
        reason = evaluator(metric).lacks(
            sample if "output" in given else replace(sample, output=None)
        )
        if reason is None:
            return None
    words = map(manual_name, str(reason).split())
    return f"the dataset {' '.join(words)}"


def _unknown(name: str, asker: str, known: Iterable[str]) -> Refusal:
    close = get_close_matches(name, known := list(known), n=1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    return Refusal(f"{asker} names {name}, which is no metric here: {hint}")


def _read(path: PathLike) -> bytes:
    try:
        if Path(path).stat().st_size > _MAX_FILE_BYTES:
            raise Refusal(f"it has more than {_MAX_FILE_BYTES:,} bytes")
        return Path(path).read_bytes()
    except OSError as error:
        raise Refusal(error.strerror) from None
