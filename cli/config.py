"""apply, and experiments."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .remote import call, experiment_path
from .terminal import print_table, warn

commands = typer.Typer()
experiments = typer.Typer(
    help="List, widen, ship, end or restart experiments, or disable a variant."
)


@commands.command()
def apply(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Apply what a configuration file has changed since it was last applied."""
    from ..policy.config_file import read_config

    applied = call(
        "POST", "/config", json=read_config(file).model_dump(mode="json", exclude_unset=True)
    )
    print("\n".join([*applied["changes"], *applied["costs"]]) or "Nothing has changed.")
    warn(*applied["warnings"])


commands.add_typer(experiments, name="experiments")


@experiments.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_experiments()


@experiments.command("list")
def list_experiments() -> None:
    """List the experiments, newest first."""
    print_table(
        ("experiment", "status", "agent", "primary", "exposure", "variants", "runs beside"),
        [
            (
                *(each["id"], each["status"], each["agent"], each["plan"]["primary"]),
                _exposure(each),
                ", ".join(_weight(variant, each["shipped"]) for variant in each["variants"]),
                ", ".join(each["beside"]),
            )
            for each in call("GET", "/experiments")["experiments"]
        ],
        empty="No experiment yet: `splitjudge apply FILE` starts one.",
    )


@experiments.command()
def ship(
    experiment: str,
    variant: str,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also over a default that changed after the launch.")
    ] = False,
) -> None:
    """End the experiment, and give its environments what this variant sets."""
    shipped = _act(experiment, "ship", variant=variant, replace=replace)
    print(f"Shipped {variant}.")
    warn(*shipped["warnings"])


@experiments.command()
def end(experiment: str) -> None:
    """End the experiment, and give everyone the default prompts."""
    _act(experiment, "end")
    print(f"Ended {experiment}.")


@experiments.command()
def disable(experiment: str, variant: str) -> None:
    """Give this variant's users the control's prompt, for good."""
    _act(experiment, "disable_variant", variant=variant)
    print(f"Disabled {variant}.")


@experiments.command()
def expose(experiment: str, percentage: float) -> None:
    """Let this percentage of the audience enter. A ramp is held until you resume it."""
    changed = _act(experiment, "set_exposure", exposure=percentage)
    waits = changed["ramp_held"] and (changed["ramp"] or changed["auto_ship"])
    print(f"The exposure is {percentage:g}%" + (", and held until you resume." if waits else "."))


@experiments.command()
def resume(experiment: str) -> None:
    """Let a held ramp go on."""
    print(f"Resumed at {_act(experiment, 'resume')['exposure']:g}%.")


@experiments.command()
def restart(experiment: str, new_id: str) -> None:
    """End the experiment, and start its plan again with today's prompt versions."""
    started = _act(experiment, "restart", id=new_id)
    print(f"Started {new_id} in place of {experiment}.")
    warn(*started["warnings"])


@experiments.command()
def go_live(experiment: str, new_id: Annotated[str | None, typer.Argument()] = None) -> None:
    """End a shadow experiment, and start it on users, by default as EXPERIMENT-live."""
    started = _act(experiment, "go_live", id=new_id)
    print(f"Started {started['id']} in place of {experiment}. Users are now served its variants.")
    warn(*started["warnings"])


def _act(experiment: str, action: str, **fields: object) -> dict[str, Any]:
    return call("POST", experiment_path(experiment), json={"action": action, **fields})


def _exposure(experiment: dict) -> str:
    shadow = experiment["plan"]["shadow"]
    return f"{shadow:g}% shadow" if shadow else f"{experiment['exposure']:g}%"


def _weight(variant: dict, shipped: str | None) -> str:
    state = "disabled" if variant["disabled"] else f"{variant['weight']:g}"
    return f"{variant['label']} ({'shipped' if variant['label'] == shipped else state})"
