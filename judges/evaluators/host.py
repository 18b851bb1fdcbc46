"""The process of one plug-in: it describes it, then writes a judgment for each sample read."""

import asyncio
import faulthandler
import math
import os
import sys
from dataclasses import fields, replace
from importlib.metadata import entry_points
from pathlib import Path
from traceback import extract_tb

from pydantic import TypeAdapter
from pydantic_core import to_json

from ...schemas.characters import clean_text
from ...schemas.metrics import PLUGIN
from ...schemas.results.judgments import Judgment, Sample
from .base import Evaluator
from .plugins import GROUP, Description

_SAMPLE = TypeAdapter(Sample)
_REASON_CHARACTERS = 2000
_GRACE_SECONDS = 5


def main(name: str, start_seconds: float, seconds: float) -> None:
    # What the plug-in prints or reads must not get into the exchange.
    samples, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb", buffering=0)  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # This watchdog needs no GIL. It ends a hang whose parent was killed, and so cannot.
    faulthandler.dump_traceback_later(start_seconds, exit=True)
    try:
        plugin = _load(name)
        description = Description(
            version=plugin.version,
            scale=plugin.scale,
            needs_model=plugin.needs_model,
            of_conversations="conversation" in plugin.needs,
        )
    except (Exception, SystemExit) as error:
        fault = f"{name} cannot be loaded: {type(error).__name__}: {str(error)[:300]}"
        replies.write(to_json(Description(fault=clean_text(fault))) + b"\n")
        return
    faulthandler.cancel_dump_traceback_later()
    replies.write(to_json(description) + b"\n")
    with asyncio.Runner() as runner:
        for line in samples:
            faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True)
            judgment = runner.run(_judge(plugin, _SAMPLE.validate_json(line)))
            faulthandler.cancel_dump_traceback_later()
            replies.write(to_json(judgment) + b"\n")


def _load(name: str) -> Evaluator:
    offers = entry_points(group=GROUP, name=name.removeprefix(PLUGIN))
    if len({each.value for each in offers}) > 1:
        raise LookupError("more than one package offers it")
    offer = next(iter(offers))
    kind = offer.load()
    if not (isinstance(kind, type) and issubclass(kind, Evaluator)):
        raise TypeError(f"{offer.value} is no subclass of splitjudge.evals.Evaluator")
    plugin = kind()
    low, high = plugin.scale
    if not -math.inf < low < high < math.inf:
        raise ValueError("its scale must be two numbers, the lower first")
    if unknown := set(plugin.needs) - {each.name for each in fields(Sample)}:
        raise ValueError(f"its needs must be a tuple of a sample's fields, not {min(unknown)!r}")
    owners = [plugin, *kind.__mro__[: kind.__mro__.index(Evaluator)]]
    # Without a version of its own, any release of its package may score otherwise.
    if offer.dist and not any("version" in vars(each) for each in owners):
        plugin.version = offer.dist.version
    plugin.name, plugin.version = name, str(plugin.version)
    return plugin


async def _judge(plugin: Evaluator, sample: Sample) -> Judgment:
    try:
        if lack := plugin.lacks(sample):
            return Judgment("not_applicable", lack)
        judgment = await plugin.judge(sample, None)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        # The message could quote a user's text, and this reason is never purged.
        place = extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        return Judgment("failed", f"it raised {type(error).__name__} in {where}")
    if judgment.status == "failed":
        return judgment
    # Its own words may quote text too, so they go where retention purges them.
    words = clean_text(judgment.reason[:_REASON_CHARACTERS])
    summary = f"by version {plugin.version}" if judgment.scores else "it does not apply"
    return replace(judgment, reason=summary, reasons={plugin.name: words} if words else {})


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), float(sys.argv[3]))
    # A thread that the plug-in has left running must not keep the process.
    os._exit(0)
