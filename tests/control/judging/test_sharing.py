"""Several experiments on one agent, groups, linked ids, and the default sample."""

import asyncio
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.experiments.changes import end
from splitjudge.control.verdicts.rounds import refresh
from splitjudge.policy.sample import priority_of, priority_of_user
from splitjudge.schemas.config import policies
from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.config.configuration import read_snapshot
from splitjudge.sinks.events import retention
from splitjudge.streams.ingest.records import as_stored
from splitjudge.streams.ingest.rows import STORE, Work

from .conftest import said
from .test_panels import admitted_users, fill

NAMES = "e", "f", "g"


async def launch(panel, name, primary="context_overlap"):
    variants = [{"label": label, "params": {name: label}} for label in "ab"]
    await panel.launch(primary=primary, id=name, variants=variants)


def in_all(user, number=0, names=NAMES, **fields):
    variants = {name: "ab"[user >> place & 1] for place, name in enumerate(names)}
    return said(user, number, experiment=None, variant=None, experiments=variants, **fields)


async def count(panel, table):
    [(found,)] = await panel.rig.rows(f"SELECT count(*) FROM {table}")
    return found


@pytest.mark.parametrize("rate", [None, 0.1, 1])
async def test_three_experiments_take_hardly_more_judgments_than_one(panel, rate):
    await panel.policy(rate)
    for name in NAMES:
        await launch(panel, name)
    rng = random.Random(1)
    turns = [in_all(user, n) for user in range(120) for n in range(rng.randint(1, 9))]
    rng.shuffle(turns)
    for start in range(0, len(turns), 150):
        await panel.ingest(turns[start : start + 150])
        await panel.sample()
    await panel.settle()

    picks = dict(await panel.rig.rows("SELECT experiment, count(*) FROM picks GROUP BY 1"))
    assert picks.keys() == set(NAMES)
    assert await count(panel, "analytics.judgments") <= 1.3 * min(picks.values())
    assert panel.faults(spend=(0.7, 1.25 if rate else 10)) == []
    for name in NAMES:
        variants = (await refresh(panel.rig.database, name)).variants
        scored = sum(each.metrics["context_overlap"].users for each in variants)
        assert scored == len(await panel.sums(experiment=name))
        assert scored == 120 or rate == 0.1


async def test_those_that_pin_the_same_share_a_call_and_another_gets_its_own(panel, server):
    await panel.policy(1, "rubric")
    for name in "ef":
        await launch(panel, name, "rubric")
    criteria = [{"key": "tone", "description": "It is kind."}]
    await panel.rig.apply(rubrics=[{"id": "rubric_support", "criteria": criteria}])
    await launch(panel, "g", "rubric")
    await panel.ingest(in_all(user) for user in range(8))
    await panel.rig.call(end, "test", "e")
    await panel.settle()

    assert len(server.requests) == await count(panel, "analytics.judgments") == 16
    with_tone = "SELECT DISTINCT experiment FROM {} WHERE metric = 'rubric.tone'"
    for view in ("analytics.scores", "analytics.judged_scores"):
        assert await panel.rig.rows(with_tone.format(view)) == [("g",)]
    assert not await count(panel, "analytics.scores WHERE superseded")
    totals = "SELECT experiment, sum(count) FROM bucket_parts WHERE (width, metric) = (0, 'rubric')"
    assert dict(await panel.rig.rows(f"{totals} GROUP BY 1")) == dict.fromkeys(NAMES, 8)
    assert await panel.rig.rows(f"{totals} AND NOT is_repeat GROUP BY 1") == [("e", 8)]
    shown = await panel.rig.shown("run-0-0")
    assert sorted(each.counts_in for each in shown) == [["e", "f"], ["g"]]


async def test_a_backfill_pays_once_for_all_of_them(panel):
    for name in NAMES:
        await launch(panel, name)
    await panel.ingest(in_all(user, n) for user in range(60) for n in range(4))
    await panel.policy(0.2)
    estimate = await fill(panel, start=True)
    await panel.settle()
    assert estimate.judgments == await count(panel, "judgments") == 48
    assert panel.faults() == []
    assert (await fill(panel)).judgments == 0


async def test_a_turn_that_only_a_later_experiment_counts_is_judged_for_that(panel):
    await panel.policy(0.5)
    await panel.launch(environment="staging")
    await launch(panel, "f")
    turns = [in_all(user, n, "ef") for user in range(10) for n in range(2)]
    await panel.ingest(turns)
    await panel.settle()
    assert len(await panel.sums(experiment="f")) == len(await panel.judged()) == 10
    unjudged = next(each for each in turns if each.run_id not in {*panel_runs(panel)})
    assert "f is judged by user" in await panel.reason(unjudged)


def panel_runs(panel):
    return (each["run_id"] for each in panel.watcher.sql("SELECT run_id FROM picks"))


async def test_every_group_is_judged_before_any_has_a_second_user(panel):
    await panel.launch(0.1, unit="group")
    groups = [0] * 200 + [1] * 80 + list(range(2, 22))
    await panel.ingest(
        said(user, group_id=f"g{group}", variant="ab"[group % 2])
        for user, group in enumerate(groups)
    )
    await panel.settle()
    judged = Counter(group for (group,) in await panel.rig.rows("SELECT group_id FROM picks"))
    assert judged == {"g0": 5, "g1": 5} | {f"g{n}": 1 for n in range(2, 22)}
    assert panel.faults() == []
    variants = (await refresh(panel.rig.database, "e")).variants
    assert [each.judging["context_overlap"].scored for each in variants] == [15, 15]


@pytest.mark.parametrize("link_comes_first", [True, False])
async def test_logging_in_gives_no_second_chance_and_no_second_score(panel, link_comes_first):
    await panel.launch(0.25)
    before = timedelta(minutes=20)
    guests = [said(user, user_id=f"guest-{user}", ago=before) for user in range(40)]
    accounts = [said(user, 1, guest_id=f"guest-{user}") for user in range(40)]
    await panel.ingest(accounts if link_comes_first else guests)
    await panel.sample()
    early = {id.partition("-")[2] for id in admitted_users(panel)}
    await panel.ingest(guests if link_comes_first else accounts)
    await panel.settle()

    assert panel.faults() == []
    assert await count(panel, "panel_users") == 40
    assert early <= {id.removeprefix("user-") for id in admitted_users(panel)}
    variants = (await refresh(panel.rig.database, "e")).variants
    scored = sum(each.judging["context_overlap"].scored for each in variants)
    assert scored == len(admitted_users(panel)) == await count(panel, "judged_scores")


@pytest.mark.parametrize(
    ("rate", "order"), [(None, "gab"), (None, "gba"), (None, "bga"), (None, "bag"), (1, "gba")]
)
async def test_a_shared_devices_guest_ends_with_the_earliest_link_in_any_order(panel, rate, order):
    await panel.policy(rate)
    await panel.launch()
    turns = {
        who: [
            said(2 * (3 * device + place), n, ago=timedelta(minutes=30 - place), **fields)
            for device in range(8)
            for n in range(2)
            for fields in [{"guest_id": f"user-{6 * device}"} if place else {}]
        ]
        for place, who in enumerate("gab")
    }
    for who in order:
        await panel.ingest(turns[who])
        await panel.settle()

    theirs = {"user-" + str(6 * n + account): [] for n in range(8) for account in (2, 4)}
    for each in (*turns["g"], *turns["a"], *turns["b"]):
        number = int(each.user_id.removeprefix("user-"))
        theirs[f"user-{number if number % 6 else number + 2}"].append(each.run_id)
    lowest = {account: min(runs, key=priority_of) for account, runs in theirs.items()}
    assert dict(await panel.rig.rows("SELECT user_id, lowest_run FROM panel_users")) == lowest
    counting = dict(
        await panel.rig.rows("SELECT run_id, account_id FROM ranked_picks WHERE NOT superseded")
    )
    wanted = {run: id for id, runs in theirs.items() for run in (runs if rate else [lowest[id]])}
    assert counting == wanted
    assert not await count(panel, "reranked_users")


async def test_a_guests_turns_that_are_stored_during_the_merge_go_to_the_account(panel):
    def as_guest(numbers):
        return [said(0, n, user_id="cookie") for n in numbers]

    await panel.launch(0.25)
    await panel.ingest(as_guest([0]))
    await panel.sample()
    async with panel.rig.database.transaction() as db:
        work = Work(db, await read_snapshot(db), lambda member: None)
        await STORE[TURNS](work, list(map(as_stored, as_guest(range(1, 40)))))
        link = "INSERT INTO links (guest_id, user_id, time) VALUES ('cookie', 'user-0', now())"
        await panel.rig.rows(f"{link} RETURNING 1")
        sampling = asyncio.create_task(panel.sample())
        waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database()"
        while not await panel.rig.rows(f"{waiting} AND wait_event_type = 'Lock'"):
            assert not sampling.done()
    await sampling
    assert not await panel.rig.rows("SELECT run_id FROM spare_turns WHERE user_id = 'cookie'")


async def test_by_default_every_user_is_judged_up_to_so_many_a_day(panel, monkeypatch):
    monkeypatch.setattr(policies, "_DEFAULT_JUDGMENTS_A_DAY", 30)
    await panel.policy(None)
    await panel.launch()
    await panel.ingest(said(user, n) for user in range(50) for n in range(2))
    await panel.settle()
    users = sorted((f"user-{n}" for n in range(50)), key=lambda id: priority_of_user("support", id))
    assert (await panel.sums()).keys() == set(users[:30])
    panel.clock.time = datetime.now(UTC) + timedelta(days=1)
    await panel.settle()
    assert len(await panel.sums()) == len(await panel.judged()) == 50

    # Where a tenth of the turns is more than that, the tenth is all.
    await panel.ingest(said(user, n) for user in range(50, 250) for n in range(5))
    await panel.settle()
    assert len(await panel.judged()) == 110


async def test_scores_and_coverage_outlast_their_runs(panel):
    await panel.launch(1, "rubric")
    await panel.ingest(said(user, output=None if user < 2 else "Yes.") for user in range(8))
    await panel.settle()
    await panel.ingest([said(8)])
    before = (await refresh(panel.rig.database, "e")).variants
    await panel.rig.call(retention.close_before, datetime.now(UTC))
    await panel.rig.call(retention.purge_rows)
    assert not await count(panel, "judgments")
    await panel.rig.execute("UPDATE results SET epochs = NULL")
    after = (await refresh(panel.rig.database, "e")).variants
    assert [each.metrics for each in after] == [each.metrics for each in before]
    coverage = after[0].judging["rubric"]
    assert (coverage.scored, coverage.not_applicable, coverage.skipped) == (3, 1, 1)
