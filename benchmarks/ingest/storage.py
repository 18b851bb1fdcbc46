"""What text costs: conversations beside the last release, and retention while ingesting."""

import asyncio
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from splitjudge.schemas.settings import Settings
from splitjudge.sinks.database import open_database
from splitjudge.streams.upkeep import Upkeep

from .rig import Rate, ReleasedRig, Rig, new_rig
from .traffic import AGENT, EXPERIMENT, LABELS, records, send, words

_DOCUMENTS, _DOCUMENTS_A_TURN, _DOCUMENT_BYTES = 200, 4, 2048
_DAY = 86_400
LIMITS = {"text": {"text_retention_days": 1}, "then rows": {"retention_days": 1}}


class Stored(NamedTuple):
    rate: Rate
    bytes_a_turn: float
    # The bytes on disk for each byte of distinct text.
    ratio: float


class Purged(NamedTuple):
    rate: Rate
    seconds: float = 0
    # Of the disk that the old day took.
    share_given_back: float = 0


def conversations(count, length, seed):
    """Their records, with all their turns interleaved, and the bytes of their distinct text."""
    rng = random.Random(seed)
    documents = [words(rng, 400)[:_DOCUMENT_BYTES] for _ in range(_DOCUMENTS)]
    histories, made = [[] for _ in range(count)], []
    for _ in range(length):
        for number, history in enumerate(histories):
            user, asked, answered = f"{seed}-user-{number}", words(rng, 20), words(rng, 55)
            turn = {
                "run_id": f"{rng.getrandbits(128):032x}",
                "user_id": user,
                "thread_id": f"thread-{number}",
                "agent": AGENT,
                "experiment": EXPERIMENT,
                "variant": LABELS[number % 2],
                "input": asked,
                "output": answered,
                "history": history,
                "contexts": rng.sample(documents, _DOCUMENTS_A_TURN),
            }
            made.append(("turns", user, json.dumps(turn).encode()))
            history += [
                {"role": "user", "content": asked},
                {"role": "assistant", "content": answered},
            ]
    said = (message["content"] for history in histories for message in history)
    return made, sum(map(len, [*documents, *said]))


def store(stack, made, distinct_bytes, release=None):
    with ExitStack() as cleanup:
        rig = ReleasedRig(stack, cleanup, release) if release else Rig(stack, cleanup)
        before = _disk(rig)
        send(rig, made)
        rate = rig.time_worker(rig.role("worker"))
        assert rig.sql("SELECT count(*) FROM runs")[0]["count"] == len(made)
        grown = _disk(rig) - before
        return Stored(rate, grown / len(made), grown / distinct_bytes)


def retention(stack, turns, seed):
    """Stores an old day, and then a backlog as large: with no limit, while the old day's text
    goes, and while what is left of it goes."""
    with new_rig(stack) as rig, ThreadPoolExecutor(1) as pool:
        worker, empty, found = rig.role("worker"), _disk(rig), {}

        def send_day(number, **options):
            first_user = number * turns
            send(rig, records(turns, 4 * seed + number, first_user=first_user, **options))

        send_day(0, age=3 * _DAY)
        rig.time_worker(worker)
        worker.stop()
        old_day = _disk(rig) - empty
        before = _disk(rig)
        send_day(1)
        found["no limit"] = Purged(rig.time_worker(worker))
        new_day = _disk(rig) - before
        for number, (name, limit) in enumerate(LIMITS.items(), 2):
            worker.stop()
            before = _disk(rig)
            send_day(number)
            purging = pool.submit(asyncio.run, _purge(rig, rig.stored_offsets(), limit))
            rate, seconds = rig.time_worker(worker), purging.result()
            found[name] = Purged(rate, seconds, (before + new_day - _disk(rig)) / old_day)
        assert rig.sql("SELECT count(*) FROM runs")[0]["count"] == 3 * turns
        return found


async def _purge(rig, offsets, limit):
    """As another worker would, from the first stored event. Its own would have a head start."""
    while rig.stored_offsets() == offsets:
        await asyncio.sleep(0.05)
    settings = Settings(database_url=rig.variables["SPLITJUDGE_DATABASE_URL"], **limit)
    async with open_database(settings) as database:
        upkeep, began = Upkeep(database, settings, None, None), time.monotonic()
        while await upkeep.purge():
            pass
        return time.monotonic() - began


def _disk(rig):
    return rig.sql("SELECT pg_database_size(current_database()) AS bytes")[0]["bytes"]
