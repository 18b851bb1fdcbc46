"""A record that is too large for its topic holds up no other, on any way into Kafka."""

import json
from base64 import b64decode

import pytest
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from tests.events.traces.exports import AGENT, export, span
from tests.stack import eventually, unique, wide

pytestmark = pytest.mark.usefixtures("real_kafka")


def limit_records(stack, topic, size):
    entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", stack.topic(topic), incremental_configs=[entry])
    admin = AdminClient(stack.kafka)
    admin.incremental_alter_configs([resource])[resource].result()


@pytest.fixture(scope="module")
def limited(new_stack):
    with new_stack("worker", "serve") as stack:
        yield stack


def turn(output="", **fields):
    return {"run_id": unique("run"), "user_id": "u", "agent": "a", "output": output} | fields


def outputs(stack, turns):
    stack.drain()
    query = "SELECT run_id, octet_length(output) AS size, trimmed FROM runs JOIN run_texts"
    found = stack.sql(
        f"{query} USING (run_id) WHERE run_id = ANY(%s)", [each["run_id"] for each in turns]
    )
    return {each["run_id"]: (each["size"], each["trimmed"]) for each in found}


@pytest.mark.parametrize(("limit", "size"), [(500_000, 600_000), (20_000, 100_000)])
def test_a_large_turn_is_trimmed_and_those_beside_it_are_whole(limited, limit, size):
    limit_records(limited, "turns", limit)
    small, large = [turn("s" * 1000) for _ in range(400)], turn("l" * size)
    limited.send(*small[:75], large, *small[75:])
    stored = outputs(limited, [*small, large])
    kept, trimmed = stored.pop(large["run_id"])
    assert trimmed and 0.75 * limit < kept < limit
    assert list(stored.values()) == [(1000, False)] * 400
    # A reader that keeps the last record of a key finds the last that was sent.
    assert limited.consume("turns")[-1][1]["run_id"] == small[-1]["run_id"]


def test_an_event_that_no_trimming_can_fit_is_named(limited):
    limit_records(limited, "turns", 20_000)
    turns = [turn(), turn(metrics={wide(n): 1 for n in range(50)}), turn()]
    receipt = limited.post("/events", [{}, *turns])
    assert receipt["accepted"] == 2
    assert [each["index"] for each in receipt["rejected"]] == [0, 2]
    assert "larger than its Kafka topic allows" in receipt["rejected"][1]["error"]
    assert len(outputs(limited, turns)) == 2


def test_a_large_span_is_trimmed(limited):
    limit_records(limited, "turns", 500_000)
    said = {"input.value": "a question", "output.value": "l" * 600_000, "user.id": "traced"}
    answer = limited.api.post(
        f"{limited.url}/v1/traces",
        content=export(span(1, AGENT | said)),
        headers={"Content-Type": "application/json"},
    )
    assert answer.status_code == 200
    found = eventually(lambda: limited.sql("SELECT trimmed FROM runs WHERE user_id = 'traced'"))
    assert found == [{"trimmed": True}]


def test_a_replay_trims_what_it_can_and_keeps_the_rest_waiting(limited):
    limit_records(limited, "turns", 500_000)
    turns = [turn("l" * 600_000), turn("small")]
    for id, value in enumerate([b"x" * 600_000, *(json.dumps(each).encode() for each in turns)]):
        limited.sql(
            'INSERT INTO dead_letters (id, topic, partition, "offset", record_time, reason, size,'
            " value) VALUES (%s, %s, 0, 0, now(), 'once refused', %s, %s)",
            *(f"letter-{id}", limited.topic("turns"), len(value), value),
        )
    said = limited.cli("dead-letters", "replay", "--all", status=2).stderr
    assert "2 records were replayed. 1, such as letter-0, still wait" in said
    assert sorted(trimmed for _, trimmed in outputs(limited, turns).values()) == [False, True]
    assert limited.sql("SELECT id FROM dead_letters WHERE replayed_at IS NULL") == [
        {"id": "letter-0"}
    ]


def test_an_output_record_is_shortened_or_else_waits_alone(limited):
    limit_records(limited, "dead-letters", 10_000)
    limit_records(limited, "scores", 1000)
    queue = (
        "INSERT INTO outbox (topic, key, value) SELECT 'scores', %s, %s FROM generate_series(1, %s)"
    )
    limited.sql(queue, "large", json.dumps("l" * 2000), 2001)
    limited.sql(queue, "small", "1", 1)
    limited.produce("feedback", b"x" * 50_000)
    [(_, letter)] = eventually(lambda: limited.consume("dead-letters"))
    assert letter["size"] == 50_000 and 5000 < len(b64decode(letter["value_base64"])) < 7500
    assert eventually(lambda: limited.consume("scores")) == [("small", 1)]
    assert "outbox.scores" in limited.roles["worker"].log.read_text()
    limit_records(limited, "scores", 1_000_000)
    limited.drain()
    assert len(limited.consume("scores")) == 2002
