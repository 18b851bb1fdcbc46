"""`splitjudge results`: an experiment's verdict and its evidence."""

import json
from collections.abc import Iterator
from itertools import groupby
from math import ceil, copysign
from typing import Annotated

import typer
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from ..control.verdicts.notes import RESTS_ON, table_notes
from ..schemas.results.verdicts import (
    Comparison,
    Forecast,
    Interval,
    Results,
    Segment,
    VariantResult,
)
from ..stats.decision import figure
from .remote import call, experiment_path
from .terminal import printable

commands = typer.Typer()

# Cells on each side of zero.
_HALF_BAR = 7
# Longer names are folded, so that an interval keeps its line in 80 columns.
_WIDEST_NAME = 21
_WIDEST_LABEL = 13
_COLOURS = {"ship": "green", "roll_back": "red", "invalid": "red", "wait": "yellow"}
_GUARDRAIL_STATES = {"safe": "safe", "breached": "breached", "unknown": "not yet known"}


@commands.command()
def results(
    experiment: str,
    by: Annotated[
        str | None, typer.Option(metavar="TAG", help="Add the effects for each value of a tag.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole document.")] = False,
) -> None:
    """Show an experiment's verdict and its evidence."""
    path = f"{experiment_path(experiment)}/results"
    document = call("GET", path, params={} if by is None else {"by": by})
    if as_json:
        typer.echo(json.dumps(document, indent=2))
    else:
        Console().print(draw_results(Results.model_validate(document)))


def draw_results(results: Results) -> RenderableType:
    """The verdict, then a table for each challenger, for a Rich console to print."""
    verdict, (control, *challengers) = results.verdict, results.variants
    heading = _text(f"{results.experiment} ({results.status}): ", "bold")
    heading.append(verdict.decision, _COLOURS.get(verdict.decision))
    parts: list[RenderableType] = [heading, _text(verdict.reason)]
    parts.append(_text(f"Evidence: {verdict.evidence}. {RESTS_ON[verdict.evidence]}", "dim"))
    if results.hypothesis:
        parts.append(_text(f"Hypothesis: {results.hypothesis}", "dim"))
    if results.rollout:
        parts.append(_text(results.rollout.reason))
    for variant in challengers:
        disabled = ", disabled" if variant.disabled else ""
        title = f"{variant.label} ({_size(variant)}{disabled})"
        parts += ["", _text(f"{title} against {control.label} ({_size(control)})", "bold")]
        if variant.reason and variant.reason != verdict.reason:
            parts.append(_text(variant.reason))
        parts.append(_table(results, control, variant))
        parts += map(_text, [*table_notes(results, variant), *_notes(results, control, variant)])
        for tag, segments in groupby(results.segments, lambda each: each.tag):
            parts += ["", *_by_segment(tag, list(segments), variant)]
    if twice := results.health.drawn_twice_users:
        parts.append(
            _text(f"{twice:,} users were drawn as a guest and again; the first draw stands.")
        )
    parts += (_text(f"Unhealthy: {problem}.", "yellow") for problem in results.health.problems)
    parts += (_text(f"Warning: {warning}.", "yellow") for warning in results.health.warnings)
    return Group(*parts)


def _unit(variant: VariantResult) -> str:
    return "user" if variant.groups is None else "group"


def _size(variant: VariantResult) -> str:
    groups = "" if variant.groups is None else f" in {variant.groups:,} groups"
    return f"{variant.users:,} users{groups}"


def _text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def _new_table(*columns: tuple[str, int]) -> Table:
    """From the title and greatest width of each column before the effect's. No cell is ever cut."""
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0), header_style="dim")
    for number, (title, width) in enumerate(columns):
        side = "right" if number else "left"
        table.add_column(_text(title), justify=side, max_width=width, overflow="fold")
    table.add_column("difference", justify="right", overflow="fold")
    table.add_column("interval", overflow="fold")
    return table


def _table(results: Results, control: VariantResult, variant: VariantResult) -> Table:
    labels = ((arm.label, _WIDEST_LABEL) for arm in (control, variant))
    table = _new_table(("metric", _WIDEST_NAME), *labels)
    for each in results.comparisons:
        if each.variant != variant.label:
            continue
        means = (_mean(arm, each.metric) for arm in (control, variant))
        name = _text(each.metric, "bold" if each.metric == results.primary else "")
        table.add_row(name, *means, *_effect(each, each.difference, each.interval))
        if corrected := each.corrected:
            table.add_row(
                " corrected", "", "", *_effect(each, corrected.difference, corrected.interval)
            )
    return table


def _mean(variant: VariantResult, metric: str) -> Text:
    if summary := variant.metrics.get(metric):
        users = f"{summary.users:,} {_unit(variant)}{'s' * (summary.users != 1)}"
        return Text.assemble(figure(summary.mean), "\n", (users, "dim"))
    return Text("-")


def _by_segment(
    tag: str, segments: list[Segment], variant: VariantResult
) -> Iterator[RenderableType]:
    table = _new_table(
        (tag, _WIDEST_NAME), (f"{_unit(variant)}s", _WIDEST_LABEL), ("metric", _WIDEST_NAME)
    )
    for segment in segments:
        unnamed = Text("(the rest)" if segment.rest else "(not given)", "dim")
        first = unnamed if segment.value is None else _text(segment.value), f"{segment.users:,}"
        for each in segment.comparisons:
            if each.variant == variant.label:
                table.add_row(
                    *first, _text(each.metric), *_effect(each, each.difference, each.interval)
                )
                first = "", ""
    yield _text(f"{variant.label} by {tag}", "bold")
    yield table
    if segments[0].exploratory:
        yield _text(
            f"These intervals are for exploring: {tag} is not among the plan's segments. Look at"
            " enough tags, and one will stand out by chance."
        )


def _effect(
    comparison: Comparison, difference: float | None, interval: Interval | None
) -> tuple[str, Text]:
    shown = "-" if difference is None else _signed(difference)
    if difference is None or interval is None:
        return shown, _text((comparison.unknown or "-").replace("_", " "), "dim")
    low, high = interval
    good = (low > 0) == (comparison.better == "higher")
    is_discredited = comparison.judge_biased and interval == comparison.interval
    colour = "" if is_discredited or low <= 0 <= high else "green" if good else "red"
    return shown, Text.assemble(_span(interval), "\n", (_bar(difference, low, high), colour))


def _signed(number: float) -> str:
    return f"+{figure(number)}" if number > 0 else figure(number)


def _span(interval: Interval) -> str:
    return " to ".join(map(_signed, interval))


def _bar(difference: float, low: float, high: float) -> str:
    """The interval on a scale of its own, with zero in the middle."""

    def cell(number: float) -> int:
        # Only zero falls in the middle cell, so a bar crosses it only if the interval does.
        return _HALF_BAR + int(copysign(ceil(abs(number) / max(-low, high) * _HALF_BAR), number))

    cells = ["─" if cell(low) <= at <= cell(high) else " " for at in range(2 * _HALF_BAR + 1)]
    cells[_HALF_BAR] = "┼" if low <= 0 <= high else "│"
    cells[cell(difference)] = "●"
    return "".join(cells)


def _notes(results: Results, control: VariantResult, variant: VariantResult) -> Iterator[str]:
    for each in variant.guardrails:
        state = "past its hard limit" if each.limit_passed else _GUARDRAIL_STATES[each.state]
        yield f"Guardrail on {each.metric}: {state}."
    for evaluator in sorted(control.judging.keys() | variant.judging.keys()):
        counts = (
            f"{coverage.scored:,} of {coverage.sampled:,} scored in {arm.label}"
            for arm in (control, variant)
            if (coverage := arm.judging.get(evaluator))
        )
        yield f"{evaluator}: {', '.join(counts)}."
        if not any(evaluator in arm.metrics for arm in (control, variant)):
            yield "If no score comes, `splitjudge doctor` checks the judge and its model."
    for arm in (control, variant):
        if audits := arm.audits:
            bounds = f" ({_span(audits.bias_interval)})" if audits.bias_interval else ""
            yield (
                f"Audits of {audits.metric or results.primary} in {arm.label}: {audits.count:,};"
                f" the judge agrees with {audits.agreement:.0%}, and is off by"
                f" {_signed(audits.bias)}{bounds}; answers average"
                f" {audits.mean_answer_length:,.0f} characters."
            )
    for each in results.comparisons:
        if each.variant == variant.label and each.audits_needed and variant.audits:
            yield f"About {each.audits_needed:,} more audits should settle {each.metric}."
    if variant.forecast and (needs := _needs(variant.forecast)):
        yield f"At this rate a decision needs about {', '.join(needs)}."


def _needs(forecast: Forecast) -> list[str]:
    needs = [f"{forecast.users:,} more users"] if forecast.users else []
    if forecast.days and forecast.days >= 0.05:
        needs.append(f"{forecast.days:,.1f} days")
    if forecast.judge_usd:
        needs.append(f"${forecast.judge_usd:,.2f} of judging")
    elif forecast.judge_tokens:
        needs.append(f"{forecast.judge_tokens:,} judge tokens")
    return needs
