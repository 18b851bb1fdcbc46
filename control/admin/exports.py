"""Runs, users and cases as files, streamed a page at a time."""

import asyncio
import os
import zlib
from collections.abc import AsyncIterator
from datetime import datetime
from tempfile import TemporaryFile
from typing import Literal

from ...dataset.writers import CASE_LAYOUT, Format, Layout, write
from ...events.masks import Masker
from ...events.texts import rewritten
from ...policy.history import shown_history
from ...schemas.errors import Refusal
from ...schemas.events import LIVE_KINDS
from ...schemas.limits import MAX_PAGE
from ...schemas.results.runs import RunFilter
from ...sinks.database import Database, Row
from ...sinks.events.scores import counted_scores
from ...sinks.judgments.context import read_samples
from ...sinks.runs.search import count_without_input, find_runs, strands_of
from ..experiments.changes import get_experiment
from ..verdicts.users import user_values

Subject = Literal["runs", "users", "cases"]

_TEXT = ("error", "input", "output", "reference")
_JSON_TEXT = ("contexts", "history", "tool_calls", "variables", "tags")
_RUN_LAYOUT: Layout = {
    "run_id": str,
    "time": datetime,
    **dict.fromkeys(("user_id", "agent", "experiment", "variant"), str),
    "epoch": int,
    **dict.fromkeys(("prompt_version", "environment", "kind", "status", "model"), str),
    **dict.fromkeys(("fallback", "trimmed"), bool),
    **dict.fromkeys(("latency_ms", "cost_usd"), float),
    **dict.fromkeys(("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens"), int),
    **dict.fromkeys(("thread_id", "message_id", "trace_id", *_TEXT), str),
    **dict.fromkeys((*_JSON_TEXT, "model_calls", "metrics", "scores"), object),
    "group_id": str,
    "experiments": object,
    **dict.fromkeys(("audio_input_tokens", "audio_output_tokens"), int),
    "shadow_of": str,
}
_USER_LAYOUT: Layout = {"user_id": str, "variant": str, "epoch": int}
_GROUP_LAYOUT: Layout = {"group_id": str, "users": int}


async def export(
    database: Database, masker: Masker, subject: Subject, wanted: RunFilter, format: Format
) -> AsyncIterator[bytes]:
    """Refuses at once what it cannot do, and returns the file's pieces."""
    if subject == "runs":
        return write(_runs(database, masker, wanted), _RUN_LAYOUT, format)
    if subject == "cases":
        return write(_cases(database, masker, wanted), CASE_LAYOUT, format)
    if not wanted.experiment:
        raise Refusal("experiment: is required, since users' values are an experiment's")
    if others := wanted.applied().keys() - {"experiment", "agent"}:
        raise Refusal(f"{min(others)}: filters only runs and cases")
    async with database.transaction() as db:
        await get_experiment(db, wanted.experiment)
    return _spooled(_users(database, wanted.experiment, format))


async def omission(database: Database, subject: Subject, wanted: RunFilter) -> str | None:
    """What meets the filters, and is not in the file."""
    if subject != "cases":
        return None
    async with database.transaction() as db:
        count = await count_without_input(db, wanted)
    return f"runs with no input, which are left out of the cases: {count:,}" if count else None


async def _spooled(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Takes the pieces at their own pace, so that a slow reader holds a file and no connection."""
    sizes: asyncio.Queue[int] = asyncio.Queue()
    with TemporaryFile() as file:

        async def fill() -> None:
            try:
                async for piece in pieces:
                    size = file.write(zlib.compress(piece, 1))
                    file.flush()
                    sizes.put_nowait(size)
            finally:
                sizes.put_nowait(0)

        filling, start = asyncio.create_task(fill()), 0
        try:
            while size := await sizes.get():
                yield zlib.decompress(os.pread(file.fileno(), size, start))
                start += size
            await filling
        finally:
            filling.cancel()


async def _runs(
    database: Database, masker: Masker, wanted: RunFilter, with_threads: bool = False
) -> AsyncIterator[list[Row]]:
    """Each page has its own transaction, so that a slow reader holds no connection.

    `with_threads` gives a run that has no history its thread's, as a judge is given it.
    """
    async with database.transaction() as db:
        strands = await strands_of(db, wanted)
    for strand in strands:
        before = None
        while True:
            async with database.transaction() as db:
                page = await find_runs(db, strand, before, MAX_PAGE)
                scores = await counted_scores(db, [run["run_id"] for run in page])
                bare = [e["run_id"] for e in page if e["thread_id"] and e["history"] is None]
                earlier = await read_samples(db, bare if with_threads else (), wanted.agents)
            if not page:
                break
            before = page[-1]["time"], page[-1]["run_id"]
            for run in page:
                run["scores"] = scores.get(run["run_id"])
                if run["run_id"] in earlier:
                    run["history"] = shown_history(earlier[run["run_id"]].history).messages or None
                # It may have been stored before the masking was turned on.
                for name in (*_TEXT, *_JSON_TEXT) if masker else ():
                    run[name] = rewritten(run[name], masker.text)
            yield page


async def _cases(database: Database, masker: Masker, wanted: RunFilter) -> AsyncIterator[list[Row]]:
    async for page in _runs(database, masker, wanted, with_threads=True):
        yield [
            run
            | {"question": run["input"], "ground_truth": run["reference"], "answer": run["output"]}
            for run in page
            if (run["input"] or "").strip() and run["kind"] in LIVE_KINDS
        ]


async def _users(database: Database, experiment: str, format: Format) -> AsyncIterator[bytes]:
    async with user_values(database, experiment) as (metrics, by_group, users):
        first = {**_GROUP_LAYOUT, **_USER_LAYOUT} if by_group else _USER_LAYOUT
        # A metric may have the name of one of the first columns.
        names = {each: f"metric.{each}" if each in first else each for each in metrics}

        async def pages() -> AsyncIterator[list[Row]]:
            page = []
            async for user in users:
                page.append(user | {name: user["values"].get(each) for each, name in names.items()})
                if len(page) == MAX_PAGE:
                    yield page
                    page = []
            yield page

        layout = {**first, **dict.fromkeys(names.values(), float)}
        async for piece in write(pages(), layout, format):
            yield piece
