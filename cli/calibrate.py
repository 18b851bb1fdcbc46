"""`calibrate`: tries other judges on the audited turns, after stating the cost."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from ..policy.config_file import read_yaml
from ..schemas.config.rubrics import RubricSpec
from ..schemas.errors import Refusal, explain
from ..schemas.results.calibrations import Calibration, Candidate, Figure
from .remote import call, experiment_path
from .terminal import agrees_to_start, cost_of

commands = typer.Typer()

_POLL_SECONDS = 1


@commands.command()
def calibrate(
    experiment: Annotated[str, typer.Argument(help="An experiment with reviewed audits.")],
    model: Annotated[
        list[str] | None, typer.Option(help="Another judge model; repeatable.")
    ] = None,
    rubric: Annotated[
        list[Path] | None,
        typer.Option(help="A YAML file with a rubric, or with `rubrics`; repeatable."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Start without asking.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Judge the audited turns again with other models or rubrics, and rank them by agreement."""
    path = f"{experiment_path(experiment)}/calibration"
    rubrics = [each for file in rubric or () for each in _read_rubrics(file)]
    request = {"models": model or [], "rubrics": rubrics}
    found = Calibration.model_validate(call("POST", path, json=request))
    told = sys.stderr if as_json else sys.stdout
    if (estimate := found.estimate) and estimate.judgments:
        print(
            cost_of(estimate.judgments, estimate.tokens, estimate.cost_usd), file=told, flush=True
        )
        _require_a_judge(found)
        if not agrees_to_start(yes):
            print("Nothing was judged. Pass --yes to start.", file=told)
            return
        found = Calibration.model_validate(call("POST", path, json=request | {"start": True}))
    asked = {each.id for each in found.candidates}
    while any(each.pending for each in found.candidates):
        _require_a_judge(found)
        time.sleep(_POLL_SECONDS)
        found = Calibration.model_validate(call("GET", path))
        found.candidates = [each for each in found.candidates if each.id in asked]
    print(json.dumps(found.model_dump(mode="json"), indent=2) if as_json else _ranking(found))
    if not all(each.scored for each in found.candidates):
        raise typer.Exit(1)


def _read_rubrics(file: Path) -> list[dict[str, Any]]:
    content = read_yaml(file)[0]
    listed = content.get("rubrics", [content]) if isinstance(content, dict) else None
    if not listed or not isinstance(listed, list):
        raise Refusal(f"{file} has no rubric")
    try:
        return [RubricSpec.model_validate(each).model_dump() for each in listed]
    except ValidationError as error:
        raise Refusal(f"{file}: {explain(error.errors())}") from None


def _require_a_judge(found: Calibration) -> None:
    if not found.judges_running:
        raise Refusal("no judge is running: start `splitjudge judge`, and run this again")


def _ranking(found: Calibration) -> str:
    low, high = found.scale
    lines = [
        f"{found.audits:,} audited turns, scored on {found.metric} from {low:g} to {high:g}."
        " Intervals are 95%. A bias is the judge's score less the person's."
    ]
    for place, each in enumerate(found.candidates, 1):
        rows = {
            "concordance": "unknown" if each.concordance is None else f"{each.concordance:.3f}",
            "agreement": _figure(each.agreement),
            "correlation": _figure(each.correlation),
            "bias": _figure(each.bias, "+"),
            **{f"  in {one.group}": _figure(one.bias, "+") for one in each.bias_by_variant},
            **{f"  {one.group}": _figure(one.bias, "+") for one in each.bias_by_length},
            "scored": f"{each.scored:,} of {found.audits:,}"
            + (f" ({each.problem})" if each.problem else ""),
            "cost": _spent(each),
        }
        lines += [
            "",
            f"{place}. {_name(each)}",
            *(f"   {key:<28} {text}" for key, text in rows.items()),
        ]
    return "\n".join(lines)


def _name(candidate: Candidate) -> str:
    method = candidate.rubric_id or candidate.evaluator
    name = f"{candidate.model} with {method}" if candidate.model else method
    return f"{name} (the pinned judge)" if candidate.pinned else name


def _figure(figure: Figure | None, sign: str = "") -> str:
    if figure is None:
        return "unknown"
    bounds = figure.interval and ", ".join(f"{each:{sign}.3f}" for each in figure.interval)
    return f"{figure.value:{sign}.3f}" + (f" [{bounds}]" if bounds else "")


def _spent(candidate: Candidate) -> str:
    tokens = "unknown tokens" if candidate.tokens is None else f"{candidate.tokens:,} tokens"
    usd = "at an unknown price" if candidate.cost_usd is None else f"${candidate.cost_usd:,.4f}"
    return f"{tokens}, {usd}"
