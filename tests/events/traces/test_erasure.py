"""One user is erased from a trace that may serve others too."""

import time
import uuid

import pytest

from splitjudge.control.admin.erasure import erase_user
from splitjudge.schemas.events import SpanRecorded, TurnCompleted
from splitjudge.schemas.settings import Settings
from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.config.configuration import read_snapshot
from splitjudge.sinks.events.offsets import begin_batch
from splitjudge.streams.ingest.admission import admit
from splitjudge.streams.ingest.records import as_stored
from splitjudge.streams.ingest.rows import STORE, Work
from tests.events.traces.exports import AGENT, CALL, export, span
from tests.events.traces.test_route import post
from tests.events.traces.test_storage import Rig
from tests.stack import eventually, unique

USERS = ["ann", "bob", "gone", "dee", "eve"]
OTHERS = [user for user in USERS if user != "gone"]


class Admitting(Rig):
    async def store(self, *events):
        async with self.database.transaction() as db:
            standing, snapshot = await begin_batch(db, "group", "topic"), await read_snapshot(db)
            events, _ = await admit(db, [*map(as_stored, events)], standing, snapshot, Settings())
            await STORE[TURNS](Work(db, snapshot, lambda _: None), events)

    async def erase(self):
        await erase_user(self.database, "test", "gone")

    async def column(self, query):
        return sorted(each for (each,) in await self.sql(query))

    async def holds(self, text):
        tables = "spans", "runs", "traces", "(SELECT encode(spans, 'escape') FROM trace_parts)"
        found = [await self.sql(f"SELECT t::text FROM {table} t") for table in tables]
        return text in str(found)


@pytest.fixture
def rig(database):
    return Admitting(database)


def said(text):
    return {"input.value": f"{text} asks", "output.value": f"{text} is told"}


def shared_trace(named_on="agent", **ids):
    """Children first: for each user a tool, a model call and an agent; then a root over all."""
    spans = []
    for number, user in enumerate(USERS, 1):
        agent = {key: each for key, each in AGENT.items() if key != "user.id"} | said(user)
        named = {named_on: {"user.id": user}}
        spans += [
            span(30 + number, said(user), 20 + number, **ids),
            span(20 + number, CALL | said(user) | named.get("call", {}), 10 + number, **ids),
            span(10 + number, agent | named.get("agent", {}), 1, **ids),
        ]
    return [*spans, span(1, said(" ".join(USERS)), **ids)]


async def assert_only_the_others_are_stored(rig):
    assert not await rig.holds("gone")
    runs = await rig.sql("SELECT user_id, input, input_tokens FROM analytics.runs ORDER BY 1")
    assert runs == [(user, f"{user} asks", 100) for user in OTHERS]
    texts = await rig.column("SELECT input FROM spans WHERE parent_span_id IS NOT NULL")
    assert texts == sorted(f"{user} asks" for user in OTHERS * 2)


@pytest.mark.parametrize("named_on", ["agent", "call"])
@pytest.mark.parametrize("state", ["waiting", "stored", "forgotten"])
async def test_the_others_keep_their_spans_and_a_replay_brings_nothing_back(rig, state, named_on):
    await rig.take(*shared_trace(named_on))
    if state != "waiting":
        await rig.wait()
    if state == "forgotten":
        await rig.sql("DELETE FROM traces RETURNING 1")
    await rig.erase()
    assert not await rig.holds("gone")
    await rig.wait()
    await assert_only_the_others_are_stored(rig)
    await rig.take(*shared_trace(named_on))
    await rig.wait()
    await assert_only_the_others_are_stored(rig)


@pytest.mark.parametrize("named_on", ["agent", "call"])
@pytest.mark.parametrize("order", ["together", "children first", "parents first"])
async def test_the_next_shared_trace_gives_the_others_their_runs(rig, order, named_on):
    await rig.erase()
    spans = shared_trace(named_on)[:: -1 if order == "parents first" else 1]
    for part in [spans] if order == "together" else ([each] for each in spans):
        await rig.take(*part)
    await rig.wait()
    await assert_only_the_others_are_stored(rig)


async def test_a_slow_turn_of_another_user_keeps_the_spans_that_came_before_it(rig):
    await rig.erase()
    await rig.take(span(2, AGENT | {"user.id": "gone"}, 1), span(4, CALL | said("ann"), 3))
    await rig.wait(600)
    await rig.take(span(3, AGENT | {"user.id": "ann"}, 1), span(1, {}))
    await rig.wait()
    assert await rig.sql("SELECT user_id, input FROM analytics.runs") == [("ann", "ann asks")]


async def test_spans_whose_parent_never_comes_make_no_turn_of_nobodys(rig):
    await rig.erase()
    await rig.take(span(2, AGENT | {"user.id": "gone"}, 1), span(4, CALL | said("gone"), 3))
    await rig.wait()
    await rig.wait(3600)
    assert await rig.sql("SELECT FROM runs UNION ALL SELECT FROM spans") == []
    assert await rig.sql("SELECT FROM traces") == []


async def test_a_span_that_gave_no_turn_is_found_after_its_trace_is_forgotten(rig):
    await rig.take(span(1, {"user.id": "gone"}), span(2, said("gone"), 1))
    await rig.wait()
    await rig.sql("DELETE FROM traces RETURNING 1")
    await rig.erase()
    assert await rig.sql("SELECT FROM spans") == []


@pytest.mark.parametrize("erased_first", [True, False])
@pytest.mark.parametrize("with_span_ids", [True, False])
async def test_reported_turns_share_a_trace(rig, erased_first, with_span_ids):
    """Where no turn names its span, nothing tells whose a span is, so only its text goes."""
    if erased_first:
        await rig.erase()
    common = {"trace_id": "t", "time": time.time()}
    for user in USERS:
        own = str(USERS.index(user)) if with_span_ids else None
        step = {"span_id": f"s{USERS.index(user)}", "parent_span_id": own, "name": "tool"}
        await rig.store(SpanRecorded(**common, **step, input=user))
        await rig.store(TurnCompleted(**common, run_id=user, user_id=user, agent="a", span_id=own))
    await (rig.wait() if erased_first else rig.erase())
    assert await rig.column("SELECT user_id FROM runs") == sorted(OTHERS)
    texts = await rig.column("SELECT coalesce(input, '') FROM spans")
    assert texts == (sorted(OTHERS) if with_span_ids else [""] * 5)


def test_a_shared_trace_loses_only_the_erased_user_on_a_running_stack(stack):
    mark = unique("mark")

    def send_trace():
        trace = uuid.uuid4().hex
        body = export(*shared_trace(traceId=trace)).decode()
        for user in USERS:
            body = body.replace(f'"{user}"', f'"{mark}-{user}"')
        post(stack, body.encode()).raise_for_status()
        return trace

    def owners(trace):
        found = stack.sql("SELECT user_id FROM runs WHERE trace_id = %s ORDER BY 1", trace)
        return [each["user_id"].removeprefix(f"{mark}-") for each in found]

    first = send_trace()
    eventually(lambda: owners(first) == sorted(USERS))
    stack.cli("erase", f"{mark}-gone")
    second = send_trace()
    for trace in (first, second):
        eventually(lambda trace=trace: owners(trace) == OTHERS)
        query = "SELECT input FROM spans WHERE trace_id = %s AND parent_span_id IS NOT NULL"
        texts = sorted(each["input"] for each in stack.sql(query, trace))
        assert texts == sorted(f"{user} asks" for user in OTHERS * 2)
