"""Ordinary traffic and no optional key, through real Kafka, the worker and the API."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.control.verdicts.test_pitfalls import Live

ERRORS = {"metric": "error_rate", "limit": 0.2}
USERS = range(300)


def ago(**time):
    return (datetime.now(UTC) - timedelta(**time)).isoformat()


def around(mean, n):
    return mean + n % 2 - 0.5


def decided(results):
    return results["verdict"]["decision"], results["variants"][1]["checks"]


def conversations(live, lengths, value, **fields):
    """`value(variant, user, depth)`, in any order. Turns are a millisecond apart."""
    began = datetime.now(UTC)
    turns = [
        live.turn(
            variant,
            n,
            value(variant, n, depth),
            time=(began + timedelta(milliseconds=depth)).isoformat(),
            **fields,
        )
        for variant, length in zip("ab", lengths, strict=True)
        for n in USERS
        for depth in range(length(n))
    ]
    random.Random(1).shuffle(turns)
    return live.results(turns)


@pytest.mark.parametrize("staging", ["staging", {"name": "staging"}])
def test_staging_rolls_nothing_back_and_is_named(stack, staging):
    live = Live(stack, guardrails=[ERRORS])
    turns = [live.turn(v, n, environment=("Prod", None)[n % 2]) for v in "ab" for n in range(20)]
    turns += [live.turn("b", n, environment=staging, status="error") for n in range(40)]
    results = live.results(turns)
    assert (results["verdict"]["decision"], results["variants"][1]["users"]) == ("wait", 20)
    (warning,) = results["health"]["warnings"]
    assert "40 turns" in warning and "`environment`" in warning


def test_a_rehearsal_rolls_nothing_back_and_is_named(stack):
    live = Live(stack, guardrails=[ERRORS])
    turns = [live.turn(v, n, around(3, n)) for v in "ab" for n in range(120)]
    turns += [live.turn("b", n, 1, status="error", time=ago(days=3)) for n in range(200)]
    results = live.results(turns)
    assert decided(results) == ("wait", ["no_difference"])
    (warning,) = results["health"]["warnings"]
    assert "200 turns" in warning and f"`starts_at: {ago(days=3)[:10]}" in warning


@pytest.mark.parametrize(
    ("lengths", "lift", "measure", "expected"),
    [
        ((6, 2), 0, {"per_user": "mean"}, ("wait", ["unequal_depth"])),
        ((2, 6), 0, {"per_user": "mean"}, ("wait", ["unequal_depth"])),
        ((6, 2), 0, {}, ("wait", ["unequal_depth_unsaid"])),
        ((6, 2), 0.4, {}, ("ship", ["better", "at_equal_depth"])),
        ((2, 6), -0.4, {}, ("roll_back", ["worse", "at_equal_depth"])),
    ],
)
def test_how_long_users_stay_decides_nothing(stack, lengths, lift, measure, expected):
    results = conversations(
        Live(stack, measure),
        [lambda n, each=each: each for each in lengths],
        lambda variant, n, depth: around(4, n) - 0.25 * depth + lift * (variant == "b"),
    )
    assert decided(results) == expected
    assert ("though by 0.4 between turns" in results["verdict"]["reason"]) == bool(lift)


def test_harm_in_later_turns_alone_is_rolled_back(stack):
    results = conversations(
        Live(stack),
        [lambda n: 6, lambda n: 5],
        lambda variant, n, depth: around(4, n) - (variant == "b" and depth > 1),
    )
    assert decided(results) == ("roll_back", ["worse"])


@pytest.mark.parametrize("on_the_last_turn", [False, True])
def test_as_many_purchases_in_shorter_conversations(stack, on_the_last_turn):
    lengths = {"a": lambda n: 3 + n % 4, "b": lambda n: 1 + n % 2}

    def purchased(variant, n, depth):
        return int(n % 5 < 2 and depth == (lengths[variant](n) - 1) * on_the_last_turn)

    results = conversations(Live(stack), lengths.values(), purchased)
    assert results["comparisons"][0]["interval"][0] > 0
    assert results["verdict"]["decision"] == "wait" and "`per_user`" in results["verdict"]["reason"]


def test_cost_that_falls_only_as_conversations_shorten_ships_nothing(stack):
    live, began = Live(stack, primary="cost_usd"), datetime.now(UTC)
    results = live.results(
        live.turn(
            variant,
            n,
            thread_id=f"{n}-{thread}",
            cost_usd=(around(2, n) + depth) / 100,
            time=(began + timedelta(milliseconds=10 * thread + depth)).isoformat(),
        )
        for variant, length in (("a", 4), ("b", 2))
        for n in range(120)
        for thread in range(2)
        for depth in range(length)
    )
    assert decided(results) == ("wait", ["unequal_depth"])


@pytest.mark.parametrize("hung", "ab")
def test_a_few_hung_turns_hide_no_hard_limit(stack, hung):
    live = Live(stack, guardrails=[{"metric": "latency_ms", "limit": 1000}])
    turns = [
        live.turn(variant, n, around(quality, n), latency_ms=latency + n)
        for variant, quality, latency in (("a", 3, 500), ("b", 4, 10_000))
        for n in range(120)
    ]
    turns += [live.turn(hung, n, latency_ms=6 * 3600e3) for n in range(8)]
    assert decided(live.results(turns)) == ("roll_back", ["hard_limit"])


@pytest.mark.parametrize("slow_clock", [0, 8])
def test_a_hard_limit_sees_turns_that_time_out_and_slow_clocks(stack, slow_clock):
    live = Live(stack, guardrails=[ERRORS], assignment="internal")
    timed_out = {"status": "error", "latency_ms": 360e3, "time": ago(minutes=6 + slow_clock)}
    results = live.results(
        live.turn(v, n, **timed_out if v == "b" and n % 2 else {"time": ago(minutes=slow_clock)})
        for v in "ab"
        for n in range(40)
    )
    assert (results["verdict"]["decision"], results["verdict"]["evidence"]) == (
        "roll_back",
        "measured",
    )
    assert results["variants"][1]["disabled"]


@pytest.mark.parametrize(
    ("margin", "expected"),
    [
        (None, ("wait", ["other_harm"])),
        (1.5, ("ship", ["better", "saving", "at_most_worse", "trade_off"])),
    ],
)
def test_nothing_ships_beside_harm_that_no_guardrail_accepts(stack, margin, expected):
    metric = f"quality-{margin}"
    stack.apply({"metrics": [{"name": metric}]})
    guardrails = [{"metric": metric, "margin": margin}] if margin else []
    live = Live(stack, primary="cost_usd", guardrails=guardrails)
    results = live.results(
        live.turn(
            v,
            n,
            metrics={metric: around(quality, n)},
            cost_usd=around(cost, n),
            latency_ms=around(latency, n),
        )
        for v, quality, cost, latency in (("a", 3.8, 5, 100), ("b", 2.9, 2, 150))
        for n in USERS
    )
    assert decided(results) == expected
    assert ("50% more latency_ms" if margin else metric) in results["verdict"]["reason"]


def test_harm_to_the_ratings_of_last_turns_is_not_excused_by_their_depth(stack):
    live, events = Live(stack, primary="cost_usd"), []
    for variant, length, cost, rating in (("a", 4, 5, 4), ("b", 2, 2, 2)):
        for n in range(120):
            events += [live.turn(variant, n, cost_usd=around(cost, n)) for _ in range(length)]
            last = {name: events[-1][name] for name in ("run_id", "user_id")}
            events.append(last | {"type": "feedback.submitted", "rating": rating + n % 2})
    assert decided(live.results(events)) == ("wait", ["other_harm"])


@pytest.mark.parametrize(
    ("rating", "expected"),
    [(2, ("roll_back", ["worse"])), (4, ("wait", ["unequal_depth"]))],
)
def test_gross_harm_to_the_ratings_of_last_turns_needs_no_common_depth(stack, rating, expected):
    live, events = Live(stack, primary="rating"), []
    for variant, length, lowest in (("a", 4, 3), ("b", 2, rating)):
        for n in range(120):
            events += [live.turn(variant, n) for _ in range(length)]
            last = {name: events[-1][name] for name in ("run_id", "user_id")}
            events.append(last | {"type": "feedback.submitted", "rating": lowest + n % 2})
    assert decided(live.results(events)) == expected


def test_more_and_smaller_purchases_beside_a_win_name_per_user(stack):
    stack.apply({"metrics": [{"name": "takings"}]})
    live = Live(stack)
    turns = [live.turn(v, n, around(q, n)) for v, q in (("a", 3), ("b", 4)) for n in range(200)]
    for buyers, price in ((turns[:40], 30), (turns[200:320], 18)):
        for n, turn in enumerate(buyers):
            turn["metrics"]["takings"] = around(price, n)
    assert decided(live.results(turns)) == ("wait", ["other_harm", "per_user_unsaid"])


@pytest.mark.parametrize(
    ("tag", "greets", "check"),
    [
        ("language", False, "segment_harm"),
        ("language", True, "segment_harm"),
        ("langauge", False, "segment_unseen"),
    ],
)
def test_no_segment_is_blind(stack, tag, greets, check):
    live = Live(stack, segments=[tag])
    if greets:
        live.results(live.turn(v, n, tags={"language": ""}) for v in "ab" for n in range(240))
    means = {"a": {"en": 3.5, "de": 3.5}, "b": {"en": 4.4, "de": 1.5}}
    results = live.results(
        live.turn(v, n, around(means[v][language], n), tags={"language": language})
        for v in "ab"
        for n in range(240)
        for language in ["de" if n < 20 else "en"]
    )
    assert decided(results) == ("wait", [check]) and tag in results["verdict"]["reason"]


def test_an_outcome_that_only_some_users_have_names_per_user(stack):
    live = Live(stack)
    turns = [live.turn(variant, n) for variant in "ab" for n in range(200)]
    outcome = {"type": "outcome.recorded", "metric": live.metric, "value": 1}
    buyers = turns[:60] + turns[200:270]
    outcomes = [outcome | {"outcome_id": e["run_id"], "user_id": e["user_id"]} for e in buyers]
    results = live.results(turns + outcomes)
    assert decided(results) == ("wait", ["no_variance", "per_user_unsaid"])
    shown = " ".join(stack.cli("results", live.id, "--by", "a tag&").stdout.split())
    assert "`per_user`" in shown and "b by a tag&" in shown and "(not given) 400" in shown


def test_feedback_without_a_run_counts_only_in_its_users_experiment(stack):
    ours, theirs = Live(stack), Live(stack)
    turn = ours.turn("a", 1)
    ours.results([turn])
    lost = {"type": "feedback.submitted", "run_id": "never-sent", "rating": 1}
    results = ours.results([lost | {"user_id": turn["user_id"]}])
    assert results["health"]["unmatched_feedback"] == 1
    assert theirs.results([theirs.turn("a", 1)])["health"]["unmatched_feedback"] == 0
