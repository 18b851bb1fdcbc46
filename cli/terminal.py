"""What commands print and ask. Users' text is neither markup nor a control sequence."""

import sys
from collections.abc import Sequence

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]], *, empty: str) -> None:
    if not rows:
        return print(empty)
    table = Table(box=None, pad_edge=False)
    for index, name in enumerate(columns):
        table.add_column(name, overflow="fold", no_wrap=index == 0)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=1000)).print(table)


def warn(*warnings: str | None) -> None:
    for warning in filter(None, warnings):
        print(f"warning: {printable(warning)}", file=sys.stderr)


def agrees_to_start(yes: bool) -> bool:
    """By `--yes`, or else when asked at a terminal."""
    return yes or (sys.stdin.isatty() and typer.confirm("Start?", err=True))


def cost_of(judgments: int, tokens: int, usd: float | None) -> str:
    cost = "at an unknown price" if usd is None else f"about ${usd:,.2f}"
    return f"{judgments:,} judgments, about {tokens:,} tokens, {cost}."


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
