"""Text that repeats is stored once, and is still read, purged and erased as each run's own."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count

import psycopg
import pytest

from splitjudge.control.admin.erasure import erase_user
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.judgments.context import read_samples
from splitjudge.sinks.runs.details import read_run
from splitjudge.sinks.texts.storing import SLOTS
from splitjudge.streams.upkeep import Upkeep
from splitjudge.telemetry.clock import Clock
from tests.control.verdicts.conftest import Trial
from tests.streams.faults.test_upkeep import purge

# Hours before and after it are of one day.
NOON = datetime.now(UTC).replace(hour=12, minute=0, second=0) - timedelta(days=2)


@pytest.fixture
def trial(database):
    return Trial(database)


def prose(name, size=1200):
    """It begins with its name, and does not compress."""
    return f"<{name}>" + random.Random(name).randbytes(size // 2).hex()


def talk(name, exchanges, size=1200):
    return [
        {"role": role, "content": prose(f"{name}-{role}-{n}" if n else name, size)}
        for n in range(exchanges)
        for role in ("user", "assistant")
    ]


async def held(trial):
    """The names of the prose that is anywhere in the tables, each as often as it is there."""
    found = await trial.sql(
        "SELECT (regexp_matches(row, '<([a-z]+)>', 'g'))[1] AS name FROM"
        " (SELECT t::text FROM texts t UNION ALL SELECT t::text FROM shared_texts t) each (row)"
    )
    return sorted(each["name"] for each in found)


async def stored_bytes(trial):
    tables = r"SELECT pg_total_relation_size(oid) FROM pg_class WHERE relname ~ 'texts_\d+$'"
    return sum(each["pg_total_relation_size"] for each in await trial.sql(tables))


async def keep_from(trial, time):
    await purge(trial, text_retention_days=(datetime.now(UTC) - time) / timedelta(days=1))


async def test_every_shape_reads_back_as_it_was_sent(trial):
    odd = ['"\\u0000 \\ \n\t é e\u0301 😀 %s {} ' * 60, "", "null", prose("a"), prose("a")]
    long = talk("ann", 70, size=60)
    system = [{"role": "system", "content": odd[0]}]
    histories = [None, [], long[:2], long[:32], long[:33], long[:34], long, long[6:], long[::-1]]
    histories += [system + long, [long[0]] * 40, [{"role": "r", "content": each} for each in odd]]
    contexts = [None, [], [""], odd, odd[::-1], ["x"] * 2000, [prose("a")]]
    sent = {
        f"r{n}": {"history": history, "contexts": contexts[n % len(contexts)], "input": odd[n % 3]}
        for n, history in enumerate(histories * 2)
    }
    turns = [trial.turn("a", 0, run_id=id, **fields) for id, fields in sent.items()]
    # Both within a batch and from one batch to the next.
    await trial.store(turns[:15])
    await trial.store(turns[10:])
    seen = await trial.sql("SELECT run_id, history, contexts, input FROM analytics.runs")
    assert {each.pop("run_id"): each for each in seen} == sent
    for id, fields in sent.items():
        assert fields.items() <= (await trial.call(read_run, id)).items()
    assert (await trial.call(read_samples, ["r3"]))["r3"].contexts == odd


@pytest.mark.parametrize("shape", ["whole", "window", "new system prompt"])
async def test_a_conversation_takes_the_same_room_for_each_turn_however_long_it_is(trial, shape):
    documents, messages = [prose(f"d{n}", 2000) for n in range(5)], talk("ann", 120, size=300)
    size = "SELECT sum(pg_column_size(t)) FROM texts t"
    size = f"SELECT ({size}) + ({size.replace('texts', 'shared_texts')}) AS bytes"

    def turn(n):
        history = messages[max(2 * n - 20, 0) if shape == "window" else 0 : 2 * n]
        if shape == "new system prompt":
            history.insert(0, {"role": "system", "content": f"It is {n} o'clock."})
        said = {"input": messages[2 * n]["content"], "output": messages[2 * n + 1]["content"]}
        return trial.turn("a", 0, time=NOON, history=history, contexts=documents[n % 2 :], **said)

    sizes = []
    for first in (0, 40, 80):
        await trial.store(map(turn, range(first, first + 40)))
        sizes += [each["bytes"] for each in await trial.sql(size)]
    assert sizes[2] - sizes[1] < 1.05 * (sizes[1] - sizes[0]) < 40 * 6 * 600


async def test_erasure_takes_what_was_the_users_alone_and_leaves_what_others_need(trial):
    def turn(user, *documents, **fields):
        contexts = list(map(prose, documents))
        return trial.turn("a", user, contexts=contexts, history=talk("hello", 17), **fields)

    await trial.store([turn("ann", "own", "both"), turn("ann", "old", "own", time=NOON)])
    await trial.store([turn("bob", "both", "bobs", run_id="bob")])
    before = await trial.call(read_run, "bob")
    await erase_user(trial.database, "test", "ann")
    assert await held(trial) == ["bobs", "both", "hello", "hello"]
    assert await trial.call(read_run, "bob") == before
    assert await trial.sql("SELECT FROM shared_texts WHERE erase_with = 'ann'") == []
    await erase_user(trial.database, "test", "bob")
    assert await trial.sql("SELECT FROM texts UNION ALL SELECT FROM shared_texts") == []


async def test_shared_text_goes_with_the_last_run_that_has_it(trial):
    def turn(id, hours, *documents):
        time, contexts = NOON + timedelta(hours=hours), list(map(prose, documents))
        return trial.turn(
            "a", id, run_id=id, time=time, contexts=contexts, history=talk(id, 1), input=f"<{id}>"
        )

    await trial.store([turn("early", -4, "once", "again"), turn("just", -0.5, "lingering")])
    await trial.store([turn("late", 4, "again")])
    await trial.store([turn("earlier", -5, "again")])
    before = await trial.call(read_run, "late")
    await keep_from(trial, NOON)
    assert await trial.call(read_run, "late") == before
    assert (await trial.call(read_run, "just"))["contexts"] is None
    assert "lingering" in await held(trial)
    # Erasure does not wait for the rest of that hour.
    await erase_user(trial.database, "test", "just")
    assert await held(trial) == ["again", "late", "late", "late"]


async def test_a_day_that_has_expired_gives_back_its_disk_unless_a_later_day_shares_its_slot(trial):
    def day(name, days_ago):
        time = NOON - timedelta(days=days_ago)
        said = {"input": prose(name), "contexts": [prose(name, 3000)]}
        return [trial.turn("a", n, time=time, history=talk(f"u{n}", 1), **said) for n in range(50)]

    await trial.store(day("kept", 0) + day("beside", SLOTS))
    before = await stored_bytes(trial)
    await trial.store(day("old", 1) + day("older", 2))
    assert await stored_bytes(trial) > before + 400_000
    await keep_from(trial, NOON - timedelta(hours=2))
    assert await stored_bytes(trial) < before + 100_000
    assert set(await held(trial)) == {"kept"}


async def test_a_long_reader_delays_the_disk_but_not_the_purge(trial):
    empty = await stored_bytes(trial)
    await trial.store([trial.turn("a", 0, time=NOON, contexts=[prose("old")])])
    later = NOON + timedelta(days=1)
    async with trial.database.transaction() as db:
        await db.execute("SELECT FROM analytics.runs")
        await keep_from(trial, later)
        assert await held(trial) == []
        assert await stored_bytes(trial) > empty
    await keep_from(trial, later)
    assert await stored_bytes(trial) == empty


async def test_a_purge_rests_only_while_there_is_a_backlog(trial):
    rests, ticks = [], count()

    class Noting(Clock):
        async def sleep(self, seconds):
            rests.append(seconds)
            await trial.sql("DELETE FROM offsets")

        def monotonic(self):
            return next(ticks)

    upkeep = Upkeep(trial.database, Settings(text_retention_days=1), None, None, Noting())
    assert await upkeep.purge() and not await upkeep.purge() and not rests
    await trial.sql(
        "INSERT INTO offsets VALUES ('g', 't', 0, 1, now(), 'infinity', now(), '', '1h')"
    )
    assert await upkeep.purge() and len(rests) == 1


async def test_an_analyst_who_may_read_only_the_views_reads_shared_text(trial):
    await trial.store([trial.turn("a", 0, contexts=[prose("a")])])
    async with trial.database.transaction() as db:
        await db.execute(
            "GRANT USAGE ON SCHEMA analytics TO pg_monitor;"
            " GRANT SELECT ON analytics.runs TO pg_monitor; SET LOCAL ROLE pg_monitor"
        )
        found = await (await db.execute("SELECT contexts FROM analytics.runs")).fetchall()
        assert found == [{"contexts": [prose("a")]}]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            async with db.transaction():
                await db.execute("SELECT FROM shared_texts")
