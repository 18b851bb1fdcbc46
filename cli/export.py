"""export: runs, users or cases, as a file."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Literal

import httpx
import typer
from pydantic import ValidationError

from ..dataset.writers import Format
from ..events.masks import Masker
from ..schemas.errors import Refusal, explain
from ..schemas.results.runs import RunFilter
from ..schemas.settings import load_settings
from .remote import open_api, open_migrated
from .terminal import warn

commands = typer.Typer()

_FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}

_Subject = Literal["runs", "users", "cases"]
_Text = str | None


@commands.command()
def export(
    subject: Annotated[_Subject, typer.Argument(help="`cases` is a dataset for `eval`.")],
    out: Annotated[Path, typer.Option(help="A .csv, .jsonl or .parquet file.")],
    experiment: _Text = None,
    agent: _Text = None,
    variant: _Text = None,
    user_id: Annotated[_Text, typer.Option("--user-id", "--user")] = None,
    group_id: Annotated[_Text, typer.Option("--group-id", "--group")] = None,
    environment: Annotated[_Text, typer.Option(help="Production by default; * is all.")] = None,
    thread_id: Annotated[_Text, typer.Option("--thread-id", "--thread")] = None,
    status: Annotated[_Text, typer.Option(help="ok, error, cancelled or interrupted.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME:VALUE", help="Repeatable.")] = None,
    metric: Annotated[_Text, typer.Option(help="Only runs with a value of it.")] = None,
    min: Annotated[float | None, typer.Option(help="The metric's least value.")] = None,
    max: Annotated[float | None, typer.Option(help="The metric's greatest value.")] = None,
    since: Annotated[_Text, typer.Option(help="A date or time, by default in UTC.")] = None,
    until: Annotated[_Text, typer.Option(help="The first time to leave out.")] = None,
    q: Annotated[_Text, typer.Option("--q", "-q", help="In the input, output or error.")] = None,
) -> None:
    """Write runs, an experiment's users, or runs as cases, to a file."""
    given = {name: each for name, each in locals().items() if name in RunFilter.model_fields}
    try:
        wanted = RunFilter.model_validate(given)
    except ValidationError as error:
        raise Refusal(f"--{explain(error.errors())}") from None
    if (format := _FORMATS.get(out.suffix.lower())) is None:
        raise Refusal("--out: name a .csv, .jsonl or .parquet file")
    size = asyncio.run(_save(_pieces(subject, wanted, format), out))
    print(f"Wrote {size:,} bytes to {out}." if size else f"Nothing matches, so {out} is empty.")


async def _save(pieces: AsyncIterator[bytes], out: Path) -> int:
    """The file appears only once it is whole."""
    from rich.console import Console
    from rich.progress import BarColumn, FileSizeColumn, Progress, TimeElapsedColumn

    draft, console = out.with_name(f"{out.name}.part"), Console(stderr=True)
    columns = "Exporting", BarColumn(), FileSizeColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    try:
        with draft.open("wb") as file, progress:
            task = progress.add_task("", total=None)
            async for piece in pieces:
                progress.advance(task, file.write(piece))
        return draft.replace(out).stat().st_size
    except OSError as error:
        raise Refusal(f"cannot write {out}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


async def _pieces(subject: _Subject, wanted: RunFilter, format: Format) -> AsyncIterator[bytes]:
    settings = load_settings()
    if settings.database_url:
        # A route that runs in this process would gather its whole answer first.
        from ..control.admin import exports

        async with open_migrated(settings) as database:
            masker = Masker(settings)
            warn(await exports.omission(database, subject, wanted))
            async for piece in await exports.export(database, masker, subject, wanted, format):
                yield piece
        return
    parameters = wanted.applied() | {"format": format}
    try:
        async with (
            open_api(settings) as api,
            api.stream("GET", f"/export/{subject}", params=parameters) as response,
        ):
            if not response.is_success:
                await response.aread()
                raise Refusal(f"the server answered {response.status_code}: {response.text[:300]}")
            warn(response.headers.get("Splitjudge-Warning"))
            async for piece in response.aiter_bytes():
                yield piece
    except httpx.HTTPError as error:
        raise Refusal(f"the export was cut off: {error or type(error).__name__}") from None
