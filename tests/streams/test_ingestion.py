"""Events in, through real Kafka, the worker and Postgres."""

import json
import time
import uuid
from base64 import b64decode

import pytest

from tests.events.traces.exports import AGENT, export, span
from tests.events.traces.test_route import post
from tests.stack import eventually, unique, wide

SAYS_ALL = {"input.value": "Hi", "output.value": "Hello"} | dict.fromkeys(
    ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"), 1
)


@pytest.fixture
def agent():
    return unique("agent")


@pytest.fixture
def turn(agent):
    def make(**fields):
        return {"run_id": unique("run"), "user_id": "u1", "agent": agent} | fields

    return make


@pytest.fixture
def totals(stack, agent):
    def read(**params):
        stack.drain()
        (row,) = stack.get("/runs/compare", agent=agent, **params)["variants"]
        return row

    return read


def rating(run, value, **fields):
    return {"run_id": run["run_id"], "user_id": run["user_id"], "rating": value} | fields


def letters_about(stack, text):
    return stack.sql(
        'SELECT * FROM dead_letters WHERE position(%s IN value) > 0 ORDER BY "offset"',
        text.encode(),
    )


def test_totals_count_each_run_once_and_leave_unknowns_out(stack, turn, totals):
    first = turn(latency_ms=100, input_tokens=10, output_tokens=5, cost_usd=0.5)
    stack.produce("turns", first, first, turn(latency_ms=300, status="error"), turn(), first)
    row = totals()
    assert (row["runs"], row["errors"], row["mean_latency_ms"]) == (3, 1, 200)
    assert (row["input_tokens"], row["output_tokens"], row["cost_usd"]) == (10, 5, 0.5)
    assert row["p50_latency_ms"] == pytest.approx(100, rel=0.011)
    assert (row["ratings"], row["mean_rating"], row["scores"]) == (0, None, {})


def test_cost_comes_from_the_price_table_or_stays_unknown(stack, turn):
    usage = {"input_tokens": 1000, "cached_tokens": 900, "output_tokens": 0}
    priced, unknown = turn(model="gpt-4o", **usage), turn(model="our-own-model", **usage)
    stack.produce("turns", priced, unknown)
    run = stack.run(priced["run_id"])["run"]
    assert run["input_tokens"] == 1000
    assert run["cost_usd"] == pytest.approx(100 * 2.5e-6 + 900 * 1.25e-6)
    assert stack.run(unknown["run_id"])["run"]["cost_usd"] is None


def test_camel_case_numeric_ids_and_each_spelling_of_time(stack, agent):
    ids = [time.time_ns() + n for n in range(3)]
    times = ["2024-01-02T04:04:05+01:00", 1704164645, 1704164645000]
    stack.produce(
        "turns",
        *(
            {"runId": id, "userId": 7, "agent": agent, "time": when, "latencyMs": 5, "new": 1}
            for id, when in zip(ids, times, strict=True)
        ),
    )
    for id in ids:
        run = stack.run(str(id))["run"]
        assert (run["user_id"], run["time"], run["latency_ms"]) == ("7", "2024-01-02T03:04:05Z", 5)


def test_an_event_without_a_time_takes_its_records(stack, turn):
    stack.produce("turns", old := turn(), timestamp=1704164645000)
    assert stack.run(old["run_id"])["run"]["time"] == "2024-01-02T03:04:05Z"


@pytest.mark.parametrize("way", ["kafka", "http"])
def test_unstorable_characters_are_replaced(stack, turn, way):
    odd = turn(output="a\x00b\ud83dc \\u0000 😀", tags={"k\x00": "v\udc00"}, contexts=["\x00"])
    stack.produce("turns", odd) if way == "kafka" else stack.send(odd)
    run = stack.run(odd["run_id"])["run"]
    assert run["output"] == "a\ufffdb\ufffdc \\u0000 😀"
    assert (run["tags"], run["contexts"]) == ({"k\ufffd": "v\ufffd"}, ["\ufffd"])


def test_bad_records_become_dead_letters_and_their_neighbours_go_through(
    stack, agent, turn, totals
):
    bad = {
        b"not json " + agent.encode(): "not valid JSON",
        b"\xff\xfe" + agent.encode(): "not valid JSON",
        b"[" * 5000 + agent.encode(): "not valid JSON",
        json.dumps([agent]).encode(): "must be a JSON object",
        json.dumps({"agent": agent, "user_id": "u"}).encode(): "run_id: Field required",
        json.dumps(turn(latency_ms=float("nan"))).encode(): "latency_ms",
        json.dumps(turn(time="2201-01-01T00:00:00Z")).encode(): "more than a day in the future",
        json.dumps(turn(run_id="x" * 257)).encode(): "run_id: String should have at most 256",
        json.dumps(turn(tags={str(n): "" for n in range(101)})).encode(): "tags",
        json.dumps(turn(type="feedback.submitted", rating=5)).encode(): "belongs on the feedback",
        json.dumps(turn(output="x" * 1_000_000)).encode(): "the limit is 1,000,000",
    }
    stack.produce("turns", *(each for raw in bad for each in (turn(), raw)), None, partition=0)
    assert totals()["runs"] == totals(window="5m")["runs"] == len(bad)

    letters = letters_about(stack, agent)
    assert [letter["value"] for letter in letters] == list(bad)
    published = stack.latest("dead-letters")
    for letter in letters:
        record = published[letter["id"]]
        assert bad[letter["value"]] in record["reason"]
        assert (record["topic"], record["partition"]) == (stack.topic("turns"), 0)
        assert (record["offset"], record["size"]) == (letter["offset"], len(letter["value"]))
        assert b64decode(record["value_base64"]) == letter["value"][: 64 * 1024]


def test_a_row_that_postgres_refuses_is_dead_lettered_alone(stack, agent, turn, totals):
    # Each id is within its limit, but together they do not fit in an index entry.
    refused = turn(user_id=wide(1000), experiment=wide(2000), variant=wide(3000))
    stack.produce("turns", turn(), turn(), refused, turn(), partition=0)
    assert totals()["runs"] == 3
    (letter,) = letters_about(stack, refused["run_id"])
    assert letter["reason"].startswith("Postgres refused it")


def test_a_repeat_with_another_user_is_a_dead_letter(stack, turn, totals):
    first = turn()
    stack.produce("turns", first, first | {"user_id": "u2"}, first | {"latency_ms": 9}, partition=1)
    assert (totals()["runs"], totals()["mean_latency_ms"]) == (1, None)
    (letter,) = letters_about(stack, first["run_id"])
    assert "another user or agent" in letter["reason"]


def test_long_text_is_trimmed_over_http_and_the_run_marked(stack, turn):
    long = turn(input="the question", contexts=["é" * 300_000, "x" * 600_000], latency_ms=12)
    stack.send(long)
    run = stack.run(long["run_id"])["run"]
    assert (run["trimmed"], run["input"], run["latency_ms"]) == (True, "the question", 12)
    assert 900_000 < sum(len(text.encode()) for text in run["contexts"]) < 1_000_000


def test_a_rating_waits_for_its_run(stack, turn, totals):
    late = turn()
    stack.produce("feedback", rating(late, "up", time=time.time() - 900))
    stack.drain()
    stack.produce("turns", late)
    assert (totals()["ratings"], totals()["mean_rating"]) == (1, 5)


@pytest.mark.parametrize("order", [1, -1])
def test_a_rating_changed_across_midnight_counts_once(stack, turn, totals, order):
    stack.produce("turns", run := turn(time="2024-01-01T23:58:00Z"))
    changes = [
        rating(run, "up", time="2024-01-01T23:59:00Z"),
        rating(run, "down", time="2024-01-02T00:01:00Z"),
    ]
    for change in changes[::order]:
        stack.produce("feedback", change)
        stack.drain()
    assert (totals()["ratings"], totals()["mean_rating"]) == (1, 1)
    (score,) = [each for each in stack.latest("scores").values() if each["run_id"] == run["run_id"]]
    assert (score["metric"], score["value"], score["source"]) == ("rating", 1, "user_online")


def test_a_message_id_matches_either_id_of_the_raters_own_runs(stack, turn, totals):
    message = unique("message")
    own = [turn(message_id=message), turn(parent_message_id=message)]
    stack.produce("turns", own[0], other := turn(user_id="u2", message_id=message))
    stack.drain()
    stack.post("/feedback", {"message_id": message, "user_id": "u1", "rating": "up"})
    stack.drain()
    stack.produce("turns", own[1])
    assert totals()["ratings"] == 2
    assert [len(stack.run(run["run_id"])["feedback"]) for run in (*own, other)] == [1, 1, 0]


def test_a_run_with_several_ratings_is_one_run_and_an_admins_is_only_shown(stack, turn, totals):
    stack.produce("turns", rated := turn(latency_ms=100), turn(latency_ms=300))
    stack.produce(
        "feedback",
        rating(rated, 5),
        rating(rated, 2, user_id="u2"),
        rating(rated, 1, user_id="lead", source="admin_manual", reason="wrong"),
    )
    row = totals()
    assert (row["runs"], row["mean_latency_ms"], row["ratings"], row["mean_rating"]) == (
        2,
        200,
        2,
        3.5,
    )
    assert sorted(each["rating"] for each in stack.run(rated["run_id"])["feedback"]) == [1, 2, 5]


def test_a_reported_score_replaces_the_turns_own_and_ties_go_to_the_higher(stack, turn, totals):
    stack.produce(
        "turns", run := turn(metrics={"resolved": 0, "rubric": 5}), turn(metrics={"resolved": 1})
    )
    assert totals()["scores"] == {"resolved": {"count": 2, "mean": 0.5}}
    report = {
        "type": "score.reported",
        "run_id": run["run_id"],
        "metric": "resolved",
        "time": 1.7e9,
    }
    for value in (0.25, 0.5, 0.25):
        stack.produce("feedback", report | {"value": value})
        stack.drain()
    assert totals()["scores"] == {"resolved": {"count": 2, "mean": 0.75}}


def test_windows_follow_the_runs_own_time(stack, turn, totals):
    now = time.time()
    ages = (0, 600, 2 * 3600, 23 * 3600, 25 * 3600)
    stack.produce("turns", *(turn(time=now - age) for age in ages), turn(time=now + 7200))
    assert [totals(window=window)["runs"] for window in ("5m", "1h", "24h")] == [1, 2, 4]
    assert totals()["runs"] == 6


def test_benchmark_and_judge_runs_stay_out_of_live_figures(stack, agent, turn, totals):
    stack.apply(
        {"judging": [{"agent": agent, "evaluators": ["context_overlap"], "sample_rate": 1}]}
    )
    echoed, live = turn(kind="eval-judge"), turn(output="a b", contexts=["a"])
    stack.produce("turns", turn(kind="eval-benchmark"), echoed, live)
    assert eventually(lambda: totals()["scores"]) == {"context_overlap": {"count": 1, "mean": 0.5}}
    assert [run["run_id"] for run in stack.get("/runs/page", agent=agent)["runs"]] == [
        live["run_id"]
    ]
    assert stack.run(echoed["run_id"])["run"]["agent"] == "judgeByLLM"
    assert not stack.sql("SELECT FROM judgments WHERE run_id = %s", echoed["run_id"])


def test_pages_are_newest_first_and_miss_nothing_at_equal_times(stack, agent, turn):
    turns = [turn(run_id=f"{agent}/{n:03}", time=1.7e9 + n // 7) for n in range(120)]
    stack.produce("turns", *turns)
    stack.drain()
    seen, page = [], {"next_cursor": ""}
    while page["next_cursor"] is not None:
        page = stack.get("/runs/page", agent=agent, limit=999, cursor=page["next_cursor"])
        assert len(page["runs"]) <= 50
        seen += [run["run_id"] for run in page["runs"]]
    assert seen == [each["run_id"] for each in reversed(turns)]
    assert stack.run(seen[0])["run"]["run_id"] == seen[0]


def test_long_names_reach_the_aggregates_topic(stack, turn):
    agent, experiment, variant = (wide(start)[:200] for start in (1000, 2000, 3000))
    stack.produce("turns", turn(agent=agent, experiment=experiment, variant=variant))
    eventually(lambda: agent in {each["agent"] for each in stack.latest("aggregates").values()})


def test_an_old_record_with_nothing_behind_it_is_no_lag(stack, turn):
    stack.produce("turns", turn(), partition=0, timestamp=int(time.time() - 3600) * 1000)
    stack.drain()
    query = "SELECT stored_at - record_time < '1 minute' AS fresh FROM offsets WHERE topic = %s"
    assert all(each["fresh"] for each in stack.sql(query, stack.topic("turns")))


def test_over_http_a_rating_and_an_assignment_need_no_type(stack, turn, totals):
    rated, experiment = turn(), unique("experiment")
    rating = {"run_id": rated["run_id"], "user_id": "u1", "rating": "up"}
    stack.send(rated, rating, {"experiment": experiment, "user_id": "u1", "variant": "a"})
    assert totals()["mean_rating"] == 5
    assert stack.get("/assignments", experiment=experiment)["assignments"][0]["variant"] == "a"


def by_kafka_and_http(stack, topic, make):
    stack.produce(topic, *make())
    stack.send(*make())


def test_a_malformed_environment_is_never_production(stack, turn, agent):
    shapes = [{"name": "staging"}, ["production"], [], True, False, 1.5, "x" * 257]
    sale = {"type": "outcome.recorded", "user_id": agent, "metric": "revenue"}
    by_kafka_and_http(stack, "turns", lambda: [turn(environment=each) for each in shapes])
    by_kafka_and_http(
        stack,
        "feedback",
        lambda: [sale | {"outcome_id": unique("o"), "environment": each} for each in shapes],
    )
    said = AGENT | {"gen_ai.agent.name": agent} | SAYS_ALL
    for each in shapes:
        named = {"deployment.environment.name": each}
        post(stack, export(span(1, said | named, traceId=uuid.uuid4().hex)))
        post(stack, export(span(1, said, traceId=uuid.uuid4().hex), resource=named))
    stack.drain()
    for table, name, ways in (("runs", "agent", 4), ("outcomes", "user_id", 2)):
        stored = stack.sql(f"SELECT environment FROM {table} WHERE {name} = %s", agent)
        assert stored == [{"environment": "(malformed)"}] * ways * len(shapes)


def test_an_id_that_names_nobody_is_anonymous_and_in_no_experiment(stack, turn, agent):
    ids = ["undefined", "null", "None", "NULL ", "[object Object]", "anonymous", " "]
    draw = {"experiment": agent, "variant": "a"}
    by_kafka_and_http(stack, "turns", lambda: [turn(user_id=id, **draw) for id in ids])
    by_kafka_and_http(stack, "assignments", lambda: [draw | {"user_id": id} for id in ids])
    said = AGENT | {"gen_ai.agent.name": agent, "splitjudge.experiment": agent}
    for id in ids:
        for more in (SAYS_ALL, {}):
            attributes = said | more | {"user.id": id, "splitjudge.variant": "a"}
            post(stack, export(span(1, attributes, traceId=uuid.uuid4().hex)))
    rated, real = turn(userId="None", messageId=agent, **draw), turn(user_id="nullable", **draw)
    del rated["user_id"]
    stack.produce("turns", rated, real)
    stack.send(
        {"message_id": agent, "user_id": "None", "rating": 5},
        {"outcome_id": agent, "user_id": "undefined", "metric": "revenue"},
    )
    query = """
        SELECT user_id, experiment, variant, count(*) FROM runs WHERE agent = %s
        GROUP BY 1, 2, 3 ORDER BY 1
    """
    expected = [("anonymous", None, None, 4 * len(ids) + 1), ("nullable", agent, "a", 1)]
    eventually(lambda: [tuple(each.values()) for each in stack.sql(query, agent)] == expected)
    stack.drain()
    members = stack.sql("SELECT user_id FROM assignments WHERE experiment = %s", agent)
    assert members == [{"user_id": "nullable"}]
    buyers = stack.sql("SELECT user_id FROM outcomes WHERE outcome_id = %s", agent)
    assert buyers == [{"user_id": "anonymous"}]
    assert eventually(lambda: stack.run(rated["run_id"])["feedback"])


def test_an_outcome_is_known_by_its_id_and_its_metric(stack, agent):
    def outcome(metric, value, user="buyer"):
        return {"outcome_id": agent, "user_id": user, "metric": metric, "value": value}

    bought, paid, others = outcome("bought", 1), outcome("revenue", 49), outcome("bought", 2, "x")
    stack.produce("feedback", bought, paid, outcome("revenue", 5), others, key="one partition")
    stack.drain()
    stack.send(paid, outcome("items", 3), outcome("revenue", 7, "y"))
    stack.drain()
    query = "SELECT metric, value, user_id FROM analytics.outcomes WHERE outcome_id = %s ORDER BY 1"
    assert [tuple(each.values()) for each in stack.sql(query, agent)] == [
        ("bought", 1, "buyer"),
        ("items", 3, "buyer"),
        ("revenue", 49, "buyer"),
    ]
    letters = letters_about(stack, agent)
    assert sorted(json.loads(each["value"])["user_id"] for each in letters) == ["x", "y"]
    assert all("with another user" in each["reason"] for each in letters)
