"""Writes reference.md from the code. `make schemas` runs it, and a test keeps the page current."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

import typer

from splitjudge.api.app import ROUTERS
from splitjudge.cli.main import app
from splitjudge.schemas.metrics import METRICS
from splitjudge.schemas.settings import Settings

PAGE = Path(__file__).with_suffix(".md")


def table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in lines)


def first_paragraph(text):
    return " ".join(text.partition("\n\n")[0].split())


def commands(command, words=()):
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, (*words, name))
    if words and (command.params or not hasattr(command, "commands")):
        arguments = (p.name.upper() for p in command.params if p.param_type_name == "argument")
        options = (f"`{p.opts[0]}`" for p in command.params if p.param_type_name == "option")
        usage = " ".join((*words, *arguments))
        yield f"`{usage}`", first_paragraph(command.help), ", ".join(options)


def routes():
    for prefix, router in ROUTERS:
        for route in router.routes:
            path = prefix + route.path.replace(":path", "")
            yield f"`{min(route.methods)} {path}`", first_paragraph(route.description)


def metrics():
    for each in METRICS.values():
        scale = "{:g} to {:g}".format(*each.scale) if each.scale else ""
        yield f"`{each.name}`", each.meaning, scale, each.better


def settings():
    [declared] = ast.parse(inspect.getsource(Settings)).body
    meanings = {
        field.target.id: text.value.value
        for field, text in pairwise(declared.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
    for name, field in Settings.model_fields.items():
        default = json.dumps(field.default).strip('"')
        usage = name.upper() + ("" if field.default is None else f"={default}")
        yield f"`{usage}`", first_paragraph(meanings[name])


def page():
    parts = (
        "# Reference",
        "`make schemas` makes these tables from the code. A command's `--help` explains its"
        " options,\nand the server's `/openapi.json` describes every body.",
        "## Commands",
        table(("`splitjudge …`", "does", "options"), commands(typer.main.get_command(app))),
        "## Settings",
        "Settings are environment variables, shown here with their defaults. A wrong one stops the"
        " start.",
        table(("`SPLITJUDGE_…`", "meaning"), settings()),
        "## Routes",
        table(("route", "does"), routes()),
        "## Built-in metrics",
        table(("name", "is", "scale", "better"), metrics()),
    )
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
