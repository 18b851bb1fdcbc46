"""The `splitjudge` command."""

import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ..schemas.errors import Refusal
from . import backfill, calibrate, config, evaluate, export, plan, results, send
from .stack import data, demo, doctor, roles, up

# What each command needs beyond the base install, which is the SDK.
_EXTRAS = {"demo": "server,local", "up": "server,local", "eval": "eval"}

app = typer.Typer(
    help="Tells whether a change to an LLM agent should ship.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (
    *(demo, up, roles, config, plan, send, results, export),
    *(evaluate, backfill, calibrate, data, doctor),
):
    app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("splitjudge"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # A command says itself what went wrong with Kafka. The roles log all of it.
    logging.getLogger("aiokafka").addHandler(logging.NullHandler())
    try:
        app(prog_name="splitjudge")
    except Refusal as refusal:
        _fail(str(refusal))
    except ModuleNotFoundError as missing:
        extra = _EXTRAS.get(sys.argv[1], "server")
        _fail(f"{sys.argv[1]} needs splitjudge[{extra}]; {missing.name} is not installed")


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
