"""`plan`: whether there is the traffic for an experiment, before it is launched."""

from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schemas.errors import Refusal
from .remote import call
from .terminal import printable

commands = typer.Typer()


@commands.command()
def plan(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    lift: Annotated[
        float | None, typer.Option(help="The lift to find, in place of each `min_lift`.")
    ] = None,
) -> None:
    """Forecast the users, days and judge spend of a file's experiments. It starts nothing."""
    from ..policy.config_file import read_config

    if lift is not None and not 0 < lift < inf:
        raise Refusal("--lift must be a number above 0, in the units of the primary metric")
    config = read_config(file)
    if not config.experiments:
        raise Refusal(f"{file} has no experiments to plan")
    request = {"config": config.model_dump(mode="json", exclude_defaults=True), "lift": lift}
    forecasts = call("POST", "/forecasts", json=request)["forecasts"]
    if all(each["problem"] for each in forecasts):
        problems = (f"{each['experiment']}: {each['problem']}" for each in forecasts)
        raise Refusal("\n".join(map(printable, problems)))
    print("\n\n".join("\n  ".join(map(printable, _lines(each))) for each in forecasts))


def _lines(forecast: dict[str, Any]) -> Iterator[str]:
    if forecast["problem"]:
        yield "{experiment}: no forecast, since {problem}".format_map(forecast)
        return
    days = "an unknown number of" if forecast["days"] is None else _figure(forecast["days"])
    unit = "groups" if forecast["groups"] else "users"
    yield (
        f"{forecast['experiment']}: about {_figure(forecast[unit])} {unit} and {days} days"
        f" to find a lift of {forecast['lift']:g} in {forecast['primary']}"
    )
    yield f"Judge spend: {_spend(forecast)}."
    if forecast["audits"]:
        yield f"A ship also waits for people to audit about {_figure(forecast['audits'])} turns."
    most = forecast["users_for_most"] * forecast[unit] / forecast["users"]
    yield (
        "Half of such experiments have found it by then, and four in five by"
        f" {_figure(most)} {unit}."
    )
    yield (
        f"This rests on {forecast[f'past_{unit}']:,} past {unit},"
        f" over {_figure(forecast['past_days'])} days."
    )
    if forecast["sooner"]:
        yield forecast["sooner"]
    yield from forecast["notes"]


def _spend(forecast: dict[str, Any]) -> str:
    if not forecast["judge_tokens"]:
        return "$0, since no model is called"
    usd = forecast["judge_usd"]
    cost = "an unknown price" if usd is None else f"about ${usd:,.2f}"
    turns, tokens = _figure(forecast["judged_turns"]), _figure(forecast["judge_tokens"])
    return f"{cost}, for {turns} turns and {tokens} tokens"


def _figure(number: float) -> str:
    """A forecast is good for two digits."""
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{round(rounded, 2):g}"
