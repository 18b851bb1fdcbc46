"""Spans through the worker's own transactions, on a real database."""

import time
from datetime import UTC, datetime

import pytest

from benchmarks.messy_traces import messy_traces
from splitjudge.events.encoder import encode
from splitjudge.events.notices import Cause, Notice
from splitjudge.events.parser import parse_record
from splitjudge.events.quick import read_plain_turn
from splitjudge.schemas.config.prices import PriceSpec
from splitjudge.schemas.events import SpanRecorded, TurnCompleted
from splitjudge.schemas.settings import Settings
from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.config.configuration import (
    SnapshotCache,
    begin_change,
    note_applied,
    read_snapshot,
)
from splitjudge.sinks.database import rows
from splitjudge.sinks.events.erasure import remember_erased
from splitjudge.sinks.events.offsets import begin_batch
from splitjudge.sinks.kafka.producer import Producer
from splitjudge.sinks.notices import add_notices, fold_notices, notices
from splitjudge.sinks.traces import parts
from splitjudge.streams import traces
from splitjudge.streams.ingest.admission import admit
from splitjudge.streams.ingest.records import as_stored
from splitjudge.streams.ingest.rows import STORE, Work
from tests.events.traces.exports import AGENT, CALL, TRACE, events_of, export, span

TEXT = {"input.value": "Open?", "output.value": "A secret."}
WHOLE = CALL | AGENT | TEXT
DOCUMENT = {"retrieval.documents.0.document.content": "doc"}


class Rig:
    def __init__(self, database):
        self.database = database
        self.assembler = traces.Assembler(
            database, Settings(), Producer(Settings()), SnapshotCache()
        )

    async def store(self, *events):
        async with self.database.transaction() as db:
            await STORE[TURNS](
                Work(db, await read_snapshot(db), lambda _: None), list(map(as_stored, events))
            )

    async def take(self, *spans):
        await self.store(*events_of(export(*spans, resource={"service.name": "shop"})))

    async def wait(self, seconds=11):
        while await self.assembler.store_due(time.time() + seconds):
            pass

    async def sql(self, query):
        async with self.database.transaction() as db:
            return [tuple(each.values()) for each in await rows(db, query)]

    async def notices(self):
        async with self.database.transaction() as db:
            return await notices(db)


@pytest.fixture
def rig(database):
    return Rig(database)


async def test_a_turn_waits_for_the_grace_and_counts_once(rig):
    for _ in range(2):
        await rig.take(span(1, AGENT | {"splitjudge.experiment": "e", "splitjudge.variant": "e/b"}))
        await rig.take(span(2, CALL | TEXT, 1))
    await rig.wait(0)
    assert await rig.sql("SELECT FROM runs") == []
    await rig.wait()
    await rig.take(span(1, AGENT), span(2, CALL, 1), span(3, CALL, 1))
    await rig.wait()
    assert await rig.sql("SELECT output, input_tokens FROM analytics.runs") == [("A secret.", 100)]
    assert await rig.sql("SELECT user_id, variant FROM assignments") == [("u1", "b")]
    assert await rig.sql("SELECT count(*) FROM spans") == [(2,)]
    assert await rig.sql("SELECT FROM trace_parts WHERE position('secret' IN spans) > 0") == []
    late, unpriced = await rig.notices()
    assert late.startswith(
        "shop: spans that came after their turn was stored, and changed no run: 1."
    )
    assert unpriced.startswith("support: turns with no cost, since the model m has no price: 1.")


async def test_a_root_that_says_all_is_stored_at_once_with_what_came_before(rig):
    await rig.take(span(1, WHOLE, traceId="1" * 32))
    assert await rig.sql("SELECT FROM traces") == []
    await rig.take(span(2, DOCUMENT, 1))
    await rig.take(span(1, WHOLE))
    await rig.take(span(2, CALL, 1, traceId="1" * 32))
    assert await rig.sql("SELECT contexts FROM analytics.runs ORDER BY run_id") == [
        (None,),
        (["doc"],),
    ]
    await rig.wait(3600)
    assert await rig.sql("SELECT count(*) FROM runs") == [(2,)]


async def test_a_flat_trace_is_kept_only_as_its_rows_and_still_knows_what_is_late(rig):
    staging = WHOLE | {"splitjudge.environment": "staging", "splitjudge.group_id": "acme"}
    whole = span(1, staging), span(2, {}, 1), span(3, CALL, 2), span(4, CALL, 2)
    await rig.take(*whole)
    assert await rig.sql("SELECT FROM traces") == []
    await rig.take(*whole)
    await rig.wait()
    assert not any("came after" in each for each in await rig.notices())

    await rig.sql("DELETE FROM traces RETURNING 1")
    helper = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "helper"}
    await rig.take(span(5, {"user.id": "u1"}, 2), span(6, CALL, 5), span(7, helper | TEXT, 3))
    await rig.wait(3600)
    assert "changed no run: 2." in (await rig.notices())[0]
    query = "SELECT agent, user_id, group_id, environment, input_tokens FROM runs ORDER BY 1"
    assert await rig.sql(query) == [
        ("helper", "u1", "acme", "staging", None),
        ("support", "u1", "acme", "staging", 200),
    ]


async def test_a_root_that_is_read_the_quick_way_keeps_its_history(rig):
    history = [{"role": "user", "content": "Hello."}]
    root = span(1, WHOLE | {"splitjudge.history": history})
    step, turn = events_of(export(span(2, CALL, 1), root))
    await rig.store(step, read_plain_turn(encode(turn)))
    assert await rig.sql("SELECT history FROM analytics.runs") == [(history,)]


@pytest.mark.parametrize("reported_first", [True, False])
async def test_a_reported_turn_stands_for_its_trace_in_either_order(rig, reported_first):
    turn = TurnCompleted(run_id="r", user_id="u", agent="a", trace_id=TRACE.lower(), time=1e9)
    spans = events_of(export(span(1, {"user.id": "u"}), span(2, CALL, 1)))
    for events in ([turn], spans) if reported_first else (spans, [turn]):
        await rig.store(*events)
    await rig.store(SpanRecorded(trace_id="t", span_id="s", name="chat", input_tokens=1, time=1e9))
    await rig.wait(3600)
    assert (await rig.sql("SELECT run_id FROM runs"), await rig.notices()) == ([("r",)], [])


async def test_no_wait_ends_while_kafka_holds_more(rig, monkeypatch):
    ends = [[("splitjudge.turns", 0, 5)]]

    async def read_ends(*_):
        return ends[0]

    monkeypatch.setattr(traces, "read_ends", read_ends)
    await rig.take(span(1, AGENT))
    await rig.sql("UPDATE traces SET due_at = now() RETURNING 1")
    assert not await rig.assembler.assemble()
    assert await rig.sql("SELECT due_at <= now() FROM traces") == [(True,)]
    await rig.sql(
        "INSERT INTO offsets (consumer_group, topic, partition, next_offset, record_time,"
        " stored_at) VALUES ('splitjudge', 'splitjudge.turns', 0, 5, now(), now()) RETURNING 1"
    )
    assert await rig.assembler.assemble()


async def test_a_trace_past_the_limit_gives_no_partial_sum(rig, monkeypatch):
    monkeypatch.setattr(parts, "MOST_BYTES", 5000)
    for number in range(2, 6):
        await rig.take(span(number, CALL, 1))
    await rig.take(span(1, AGENT | TEXT))
    await rig.wait()
    assert await rig.sql("SELECT output, input_tokens FROM analytics.runs") == [("A secret.", None)]
    assert "too large" in (await rig.notices())[0]


async def test_long_texts_of_many_spans_are_trimmed_together(rig):
    found = [{"retrieval.documents.0.document.content": letter * 400_000} for letter in "abc"]
    await rig.take(span(1, WHOLE), *(span(n, each, 1) for n, each in enumerate(found, 2)))
    query = "SELECT trimmed, length(contexts::text) < 1e6 FROM runs JOIN run_texts USING (run_id)"
    assert await rig.sql(query) == [(True, True)]


async def test_an_erased_users_other_spans_make_no_turn(rig):
    await rig.take(span(2, CALL | TEXT, 1))
    async with rig.database.transaction() as db:
        await remember_erased(db, [("user", "u1")])
        await begin_change(db)
        standing, snapshot = await begin_batch(db, "group", "topic"), await read_snapshot(db)
        later = events_of(export(span(1, AGENT), span(3, CALL, 1)))
        assert (await admit(db, later, standing, snapshot, Settings()))[0] == []
    await rig.wait(3600)
    assert await rig.sql("SELECT 1 FROM runs UNION ALL SELECT 1 FROM spans") == []


async def test_the_fault_runs_traces_give_the_runs_that_it_expects(rig):
    records, expected = messy_traces(20, seed=1)
    events = [parse_record(raw, TURNS, datetime.now(UTC)) for _, _, raw in records]
    for first in range(0, len(events), 7):
        await rig.store(*events[first : first + 7])
    await rig.wait()
    runs = await rig.sql(
        "SELECT run_id, user_id, output, input_tokens, output_tokens FROM analytics.runs"
    )
    assert {run[0]: run[1:] for run in runs} == expected


async def test_an_idle_trace_is_forgotten_but_not_one_that_waits(rig):
    await rig.take(span(1, {}), span(2, CALL, 1, traceId="1" * 32))
    await rig.wait()
    await rig.sql("UPDATE traces SET seen_at = now() - interval '2 hours' RETURNING 1")
    await rig.assembler.sweep()
    assert await rig.sql("SELECT trace_id FROM trace_parts") == [("1" * 32,)]


async def test_an_own_price_ends_its_notice_and_prices_later_turns(rig):
    await rig.take(span(1, WHOLE))
    assert len(await rig.notices()) == 1
    async with rig.database.transaction() as db:
        await begin_change(db)
        await note_applied(db, "prices", "m", PriceSpec(model="M", input=10_000, output=0))
    await rig.take(span(2, WHOLE))
    assert await rig.sql("SELECT cost_usd FROM runs ORDER BY run_id") == [(None,), (1,)]
    assert await rig.notices() == []


async def test_many_sources_are_counted_in_few_rows(database):
    async with database.transaction() as db:
        for _ in range(2):
            await add_notices(db, [Notice(Cause.NO_TURN, f"s{number}") for number in range(500)])
            await fold_notices(db)
        [found] = await rows(db, "SELECT count(*), sum(count) FROM notices")
    assert (found["count"] <= 21, found["sum"]) == (True, 1000)


async def test_calls_whose_parent_never_comes_are_a_turn_beside_another_users(rig):
    calls = (span(n, CALL | {"user.id": user}, n + 10) for n, user in ((2, "u1"), (3, "u2")))
    await rig.take(span(1, WHOLE, 9), *calls)
    await rig.wait()
    await rig.wait(3600)
    assert await rig.sql("SELECT user_id FROM runs ORDER BY 1") == [("u1",), ("u2",)]
