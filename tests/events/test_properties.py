"""Invariants of the pure rules, on seeded random input."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given, settings
from hypothesis import strategies as st

from splitjudge.events.encoder import encode
from splitjudge.events.masks import Masker
from splitjudge.events.parser import parse_record
from splitjudge.events.prices import price
from splitjudge.events.texts import texts_of
from splitjudge.schemas.errors import Refusal
from splitjudge.schemas.events import TurnCompleted
from splitjudge.schemas.fields import MAX_EVENT_BYTES
from splitjudge.schemas.runs import run_of
from splitjudge.schemas.settings import Settings
from splitjudge.schemas.topics import INPUT_TOPICS, TURNS
from splitjudge.sinks.totals.fold import Totals
from splitjudge.stats.sketch import quantile, sketch

NOW = datetime(2026, 6, 1, tzinfo=UTC)
IDS = {"run_id": "r", "user_id": "u", "agent": "a"}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

any_text = st.text(st.characters(exclude_categories=()) | st.sampled_from('\0\ud83d\\"u0'))
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=4,
)
any_fields = st.dictionaries(
    st.sampled_from([*TurnCompleted.model_fields, "rating", "metric", "value"]),
    any_json,
    max_size=2,
)
turns = st.builds(
    TurnCompleted,
    run_id=st.just("r"),
    user_id=st.sampled_from("uv"),
    agent=st.just("a"),
    experiment=st.sampled_from([None, "e"]),
    variant=st.sampled_from("xy"),
    time=st.integers(0, 8000),
    status=st.sampled_from(["ok", "error", "cancelled"]),
    fallback=st.booleans(),
    latency_ms=st.none() | st.integers(0, 10_000),
    metrics=st.none() | st.fixed_dictionaries({"own": st.integers(-5, 5)}),
)


@seeded
@given(st.binary() | any_fields.map(lambda fields: json.dumps(IDS | fields).encode()))
def test_any_record_is_a_storable_event_or_a_refusal(raw):
    for topic in INPUT_TOPICS:
        with suppress(Refusal):
            event = parse_record(raw, topic, NOW)
            assert not any("\0" in text for text in texts_of(event))
            assert parse_record(encode(event), topic, NOW) == event


@seeded
@given(any_text)
def test_text_changes_only_where_postgres_could_not_store_it(text):
    raw = json.dumps(IDS | {"output": text})
    # JSON joins the two halves of a pair.
    sent = json.loads(raw)["output"]
    kept = "".join("\ufffd" if c == "\0" or "\ud800" <= c <= "\udfff" else c for c in sent)
    assert parse_record(raw.encode(), TURNS, NOW).output == kept


@settings(seeded, max_examples=15)
@given(st.lists(st.tuples(st.sampled_from('a"é😀\x01'), st.integers(0, 700_000)), max_size=4))
def test_any_turn_is_trimmed_to_fit_and_keeps_its_short_fields(contexts):
    long = [character * count for character, count in contexts]
    turn = TurnCompleted(**IDS, input="Why?", latency_ms=7, contexts=list(long))
    raw = encode(turn)
    read = parse_record(raw, TURNS, NOW)
    assert len(raw) <= MAX_EVENT_BYTES
    assert (read.run_id, read.input, read.latency_ms) == ("r", "Why?", 7)
    assert all(whole.startswith(kept) for whole, kept in zip(long, read.contexts, strict=True))
    assert read.trimmed == (read.contexts != long)


@seeded
@given(st.lists(turns, max_size=12), st.randoms(use_true_random=False))
def test_totals_depend_on_neither_order_nor_batches(events, random):
    at_once, piecemeal = Totals(), Totals()
    at_once.add_turns(map(run_of, events))
    for turn in random.sample(events, len(events)):
        piecemeal.add_turns([run_of(turn)])
    assert piecemeal == at_once


@seeded
@given(st.lists(st.floats(1e-3, 1e9), min_size=1), st.sampled_from([0.5, 0.95, 0.99]))
def test_a_quantile_of_merged_sketches_is_within_one_percent(values, share):
    merged = sketch(values[::2]) + sketch(values[1::2])
    exact = sorted(values)[int(share * (len(values) - 1))]
    assert quantile(merged, share) == pytest.approx(exact, rel=0.0101)


@seeded
@given(
    st.sampled_from(["gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5", "gemini-2.5-pro"]),
    *[st.integers(0, 400_000)] * 3,
)
def test_prices_equal_the_librarys_own(model, fresh, cached, output):
    usage = Usage(input_tokens=fresh + cached, cache_read_tokens=cached, output_tokens=output)
    expected = float(calc_price(usage, model, genai_request_timestamp=NOW).total_price)
    assert price(model, fresh + cached, output, cached, NOW) == pytest.approx(expected)


@seeded
@given(st.text(), st.from_regex(r"[a-z0-9._+-]{1,9}@[a-z]{1,9}\.[a-z]{2,4}", fullmatch=True))
def test_an_address_is_masked_in_a_dead_letter_however_it_is_written(text, address):
    masker = Masker(Settings(mask_emails=True))
    as_json = json.dumps({"note": f"{text} {address}"}).replace("@", "\\u0040")
    assert address not in json.loads(masker.raw(as_json.encode()))["note"]
    assert address.encode() not in masker.raw(b"\xff{ " + address.encode())
