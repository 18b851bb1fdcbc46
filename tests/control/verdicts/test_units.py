"""Groups, guests who log in, and several experiments on one agent."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.admin.erasure import erase_user
from splitjudge.control.experiments import changes
from splitjudge.control.verdicts.rounds import stray_sums
from splitjudge.control.verdicts.segments import results_by
from splitjudge.control.verdicts.users import user_values
from splitjudge.schemas.events import AssignmentMade, OutcomeRecorded, ScoreReported
from splitjudge.schemas.topics import ASSIGNMENTS, FEEDBACK, TURNS
from splitjudge.sinks.totals.buckets import agent_activity, compare_variants
from tests.control.verdicts.test_audits import audit
from tests.control.verdicts.test_measures import SUMMED
from tests.control.verdicts.test_pitfalls import Live

START = datetime.now(UTC) + timedelta(days=1)


def at(seconds):
    return START + timedelta(seconds=seconds)


async def units(trial, experiment="e"):
    async with user_values(trial.database, experiment) as (_, _, found):
        return {each["group_id"] or each["user_id"]: each async for each in found}


def of_groups(trial, lift, groups=40, size=lambda group: 3 + 200 * (group == 1), **fields):
    return [
        trial.turn(
            variant,
            f"{group}-{user}",
            group_id=f"g{group}",
            metrics={"quality": group // 2 % 5 / 4 + user % 2 + lift * (variant == "b")},
            **fields,
        )
        for group in range(groups)
        for variant in ["ab"[group % 2]]
        for user in range(size(group))
    ]


async def test_a_group_counts_as_the_mean_of_its_users(trial):
    await trial.launch(unit="group", primary="revenue", metrics=[SUMMED], segments=["plan"])
    await trial.store(
        trial.turn("a", user, group_id=group, time=at(time), metrics={"quality": q}, tags=tags)
        for user, group, time, q, tags in (
            ("ann", "acme", 1, 1, {"plan": "pro"}),
            ("ann", "acme", 2, 3, {}),
            ("bob", "acme", 0, 5, {"plan": "free"}),
            ("bob", "bolt", 10, 4, {}),
            ("cat", "undefined", 0, 9, {}),
        )
    )
    await trial.outcomes(
        ("bob", 10, {"time": at(5)}),
        ("bob", 7, {"time": at(11)}),
        ("payer", 30, {"time": at(12), "group_id": "acme"}),
    )
    found = await units(trial)
    assert {
        id: (each["users"], each["values"]["quality"], each["values"]["revenue"])
        for id, each in found.items()
    } == {"acme": (2, 3.5, 20), "bolt": (1, 4, 7)}
    results = await trial.results()
    assert (results.variants[0].groups, results.variants[0].users) == (2, 3)
    assert {each.value for each in results.segments} == {"free", None}
    assert "1 turns with no `group_id`" in results.health.warnings[0]
    await erase_user(trial.database, "test", "bob")
    assert {id: e["values"]["quality"] for id, e in (await units(trial)).items()} == {"acme": 2}


@pytest.mark.parametrize(("lift", "decision"), [(0, "wait"), (1, "ship"), (-1, "roll_back")])
async def test_forty_groups_decide(trial, lift, decision):
    guardrails = [{"metric": "error_rate", "margin": 0.05}]
    await trial.launch(unit="group", min_users=10, guardrails=guardrails)
    await trial.store(of_groups(trial, lift, tags={"device": "phone"}))
    results = await results_by(trial.database, "e", "device")
    assert (results.verdict.decision, results.segments[0].users) == (decision, 40)
    assert lift or results.variants[1].forecast.users is None


async def test_one_groups_outage_passes_no_hard_limit(trial):
    await trial.launch(unit="group", guardrails=[{"metric": "error_rate", "limit": 0.2}])
    turns = of_groups(trial, 0)
    for turn in turns:
        turn.status = "error" if turn.group_id == "g1" else "ok"
    await trial.store(turns)
    assert (await trial.results()).verdict.decision == "wait"
    await trial.store(e for e in of_groups(trial, 0, status="error") if e.variant == "b")
    assert "past the limit" in (await trial.results()).verdict.reason


async def test_audits_go_round_the_groups(trial):
    await trial.launch(unit="group", min_users=10, primary="context_overlap", require_audits=True)
    turns = of_groups(trial, 0)
    for turn in turns:
        turn.output = f"{turn.metrics['quality'] / 4 + 0.4 * (turn.variant == 'b'):.3f}"
    await trial.store(turns)
    await trial.judge(lambda run: float(run["output"]) + len(run["user_id"]) / 100)
    await trial.results()
    await audit(trial, 120)
    counts = await trial.sql("SELECT count(*) FROM audits GROUP BY group_id")
    assert [each["count"] for each in counts] == [3] * 40
    assert "corrected by audits is better by 0.4" in (await trial.results()).verdict.reason


@pytest.mark.parametrize("whole", [True, False])
def test_groups_that_were_assigned_outside_become_the_unit(stack, whole):
    live, rng = Live(stack), random.Random(3)
    turns = [
        live.turn(
            "ab"[group % 2 if whole else rng.randrange(2)],
            f"{group}-{user}",
            group % 7,
            group_id=group,
        )
        for group in range(30)
        for user in range(60 if group in (5, 13) else 8)
    ]
    results = live.results([*turns, live.turn("a", "alone", 3)])
    assert results["verdict"]["decision"] == "wait"
    assert [each["groups"] for each in results["variants"]] == ([16, 15] if whole else [None] * 2)
    assert sum(each["users"] for each in results["variants"]) == len(turns) + 1


async def test_a_guest_and_their_account_are_one_user(trial):
    await trial.launch(primary="revenue", metrics=[SUMMED])
    await trial.store(
        trial.turn(variant, user, guest_id=guest, time=at(time))
        for variant, user, guest, time in (
            ("b", "cookie", None, 0),
            ("b", "ann", "cookie", 1),
            ("a", "bob", "cookie", 2),
            ("a", "cat", None, 3),
            ("b", "null", "tablet", 4),
            ("a", "cat", "tablet", 5),
        )
    )
    await trial.outcomes(("ann", 5, {"time": at(9)}), ("cookie", 2, {"time": at(9)}))
    assert {
        id: (each["variant"], each["values"]["turns"], each["values"]["revenue"])
        for id, each in (await units(trial)).items()
    } == {"ann": ("b", 2, 7), "bob": ("a", 1, 0), "cat": ("a", 2, 0)}
    assert (await trial.results()).health.drawn_twice_users == 1
    for either in ("cookie", "cat"):
        await erase_user(trial.database, "test", either)
    assert list(await units(trial)) == ["bob"]
    assert await trial.sql("SELECT user_id FROM runs UNION ALL SELECT user_id FROM links") == [
        {"user_id": "bob"}
    ]


@pytest.mark.parametrize("unit", ["user", "group"])
async def test_links_turns_and_outcomes_give_the_same_results_in_any_order(trial, unit):
    def happenings(name):
        rng = random.Random(11)

        def who(linking=True):
            user, guest = (f"{name}{kind}{rng.randrange(12)}" for kind in (rng.choice("ug"), "g"))
            link = {"guest_id": guest} if linking and rng.random() < 0.2 else {}
            group = rng.choice([None, *(name + each for each in "pqr")])
            return {"user_id": user, "group_id": group, "time": at(rng.random() * 50)} | link

        for number in range(80):
            fields = {"agent": name, "experiment": name, "run_id": f"{name}{number}"}
            values = {"metrics": {"quality": rng.randrange(9)}, "tags": {"plan": rng.choice("xy")}}
            yield TURNS, trial.turn(rng.choice("ab"), "", **who() | fields | values)
            if number % 4 == 0:
                bought = {"outcome_id": fields["run_id"], "metric": "revenue", "value": number}
                yield FEEDBACK, OutcomeRecorded(**who(False), **bought)
                yield FEEDBACK, ScoreReported(**fields, metric="quality", value=number, time=at(0))
                yield ASSIGNMENTS, AssignmentMade(**who(), experiment=name, variant="a")

    seen = []
    for name in "xyz":
        plan = {"unit": unit, "metrics": [SUMMED], "segments": ["plan"], "auto_rollback": False}
        await trial.launch(id=name, agent=name, **plan)
        events, rng = list(happenings(name)), random.Random(name)
        rng.shuffle(events)
        for start in range(0, len(events), 20):
            for topic in rng.sample([TURNS, FEEDBACK, ASSIGNMENTS], 3):
                await trial.store([e for to, e in events[start : start + 20] if to is topic], topic)
            if rng.random() < 0.5:
                await trial.results(name)
        assert await stray_sums(trial.database, name) == []
        results = await trial.results(name)
        found = {id.removeprefix(name): e["values"] for id, e in (await units(trial, name)).items()}
        seen.append((found, results.variants, results.segments, results.health.drawn_twice_users))
    for first, *others in zip(*seen, strict=True):
        assert others[0] == first == others[1]


async def beside_each_other(trial, effects, users=1200):
    """`effects` of `e` alone, of `f` alone, and of both."""
    await trial.launch(auto_rollback=False)
    await trial.launch(id="f", primary="waste", auto_rollback=False)
    await trial.store(
        trial.turn(
            None,
            f"u{n}",
            experiment=None,
            experiments={"f": "ab"[n // 2 % 2], "e": "e/" + "ab"[n % 2]},
            cost_usd=1,
            metrics={
                "quality": n // 4 % 2 + [0, *effects][n % 4],
                "waste": n // 8 % 2 - n // 2 % 2,
            },
        )
        for n in range(users)
    )
    return [await trial.results(name) for name in "ef"]


async def test_a_turn_counts_in_each_verdict_and_once_for_its_agent(trial):
    both = await beside_each_other(trial, (0.5, 0, 0.5))
    assert [each.verdict.decision for each in both] == ["ship", "ship"]
    assert [[arm.turns for arm in each.variants] for each in both] == [[600, 600]] * 2
    assert [each["runs"] for each in await trial.call(agent_activity)] == [1200]
    totals = await trial.call(compare_variants, "bot", None, START)
    assert [(e.experiment, e.runs) for e in totals] == [("e", 600)] * 2 + [("f", 600)] * 2
    assert await trial.sql(
        "SELECT (SELECT sum(total) FROM analytics.minutes WHERE metric = 'cost_usd') AS cost,"
        " count(*), (SELECT array_agg(DISTINCT experiment) FROM analytics.runs) AS oldest"
        " FROM analytics.exposures"
    ) == [{"cost": 1200, "count": 2400, "oldest": ["e"]}]


async def test_a_harmful_combination_withholds_ship_from_both_while_it_can_be_served(trial):
    e, f = await beside_each_other(trial, (1, 0.3, 0))
    assert e.variants[1].checks == ["harmful_together"]
    assert f.variants[1].checks == ["other_harm", "harmful_together"]
    assert "b and f/b do harm together: quality is worse by 1.3" in e.verdict.reason
    assert "b and e/b do harm together" in f.verdict.reason
    await trial.call(changes.disable_variant, "test", "f", "b")
    assert (await trial.results()).verdict.decision == "ship"


async def test_gains_that_only_fail_to_add_up_withhold_nothing(trial):
    e, _ = await beside_each_other(trial, (1, 1, 1.4))
    assert e.verdict.decision == "ship" and "gain less together" in e.health.warnings[0]
