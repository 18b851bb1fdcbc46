"""`splitjudge eval`: an offline evaluation, and the gate for a build."""

from pathlib import Path
from typing import Annotated

import typer

from ..schemas.errors import Refusal
from ..schemas.metrics import is_check_or_plugin
from ..schemas.settings import load_settings
from .terminal import warn

commands = typer.Typer()

_EXIT_STATUS = {"passed": 0, "inconclusive": 0, "failed": 1, "could_not_judge": 3}


def _option(*names: str, metavar: str, help: str) -> object:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


@commands.command("eval")
def evaluate_dataset(
    dataset: Annotated[Path, typer.Argument(help="CSV, TSV, JSON, JSON Lines, xlsx or Parquet.")],
    target: Annotated[
        str | None, _option(metavar="URL|MODULE:FUNCTION", help="What answers the questions.")
    ] = None,
    prompt: Annotated[
        str | None, _option(metavar="NAME", help="A stored prompt of --agent answers them instead.")
    ] = None,
    agent: Annotated[
        str | None, _option(metavar="NAME", help="Whose report it is. By default, the file's name.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        _option("--column", metavar="question=PATH", help="Which column is what. Repeatable."),
    ] = None,
    metrics: Annotated[
        list[str] | None, _option(metavar="A,B", help="By default, all that can be computed.")
    ] = None,
    minimums: Annotated[
        list[str] | None, _option("--min", metavar="METRIC=X", help="The least mean. Repeatable.")
    ] = None,
    baseline: Annotated[
        str | None,
        _option(metavar="FILE|branch:NAME", help="An earlier --json, or a branch's published one."),
    ] = None,
    margin: Annotated[
        float | None, _option(metavar="X", help="The fall to rule out. By default, 5% of a scale.")
    ] = None,
    repeats: Annotated[int, typer.Option(help="Attempts at each case, which are averaged.")] = 1,
    strict: Annotated[bool, typer.Option("--strict", help="Fail when inconclusive.")] = False,
    rubric: Annotated[
        Path | None, _option(metavar="FILE", help="A rubric, or a configuration file with one.")
    ] = None,
    checks: Annotated[
        Path | None,
        _option(metavar="FILE", help="A configuration file with `checks`. By default, --rubric's."),
    ] = None,
    concurrency: Annotated[int, typer.Option(help="Cases in flight at once.")] = 32,
    cache: Annotated[Path, typer.Option(help="The folder of judgments already paid for.")] = Path(
        ".splitjudge-cache"
    ),
    json: Annotated[Path | None, _option(metavar="OUT", help="Write the whole report.")] = None,
    junit: Annotated[Path | None, _option(metavar="OUT", help="Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, _option(metavar="OUT", help="Write Markdown.")] = None,
    publish_text: Annotated[
        bool, typer.Option("--publish-text", help="Publish text too, not only scores.")
    ] = False,
) -> None:
    """Score a dataset, and gate a build on it.

    Exit status: 0 passed or inconclusive, 1 failed, 2 bad usage or input, 3 could not judge.
    """
    from rich.console import Console

    from ..evals import evaluate
    from ..evals.output import as_junit, as_markdown, show
    from ..evals.server import current_branch, current_commit, publish

    for path in filter(None, (json, junit, markdown)):
        if path.resolve() == dataset.resolve():
            raise Refusal(f"{path} is the dataset: write the report to another file")
        # Opened now, so that a wrong path is found before the judge is paid.
        is_new = not path.exists()
        _write(path, "", mode="a")
        if is_new:
            path.unlink()
    report = evaluate(
        dataset,
        target=target,
        prompt=prompt,
        agent=agent,
        columns=dict(map(_column, columns or [])),
        metrics=metrics
        and [name if is_check_or_plugin(name) else name.lower() for name in _listed(metrics)],
        minimums=dict(map(_minimum, _listed(minimums or []))),
        baseline=baseline,
        margin=margin,
        repeats=repeats,
        rubric=rubric,
        checks=checks,
        concurrency=concurrency,
        cache=cache,
    )
    report.commit, report.branch = current_commit(), current_branch()
    if json:
        _write(json, report.model_dump_json(indent=2) + "\n")
    if junit:
        _write(junit, as_junit(report, strict))
    if markdown:
        _write(markdown, as_markdown(report))
    show(report, Console())
    if (settings := load_settings()).url:
        try:
            publish(settings, report, publish_text)
        except Refusal as error:
            warn(f"the report was not published: {error}")
    is_strictly_failed = strict and report.outcome == "inconclusive"
    raise typer.Exit(1 if is_strictly_failed else _EXIT_STATUS[report.outcome])


def _listed(values: list[str]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _column(text: str) -> tuple[str, str]:
    name, _, path = (part.strip() for part in text.partition("="))
    if not (name and path):
        raise Refusal(f"--column takes name=path, such as question=input.text, not {text}")
    return name, path


def _minimum(text: str) -> tuple[str, float]:
    metric, _, number = text.partition("=")
    try:
        return metric.strip(), float(number)
    except ValueError:
        raise Refusal(f"--min takes metric=number, such as faithfulness=0.8, not {text}") from None


def _write(path: Path, text: str, mode: str = "w") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from None
