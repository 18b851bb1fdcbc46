"""Effects by the value of a tag."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.experiments import changes
from splitjudge.control.verdicts.segments import results_by
from splitjudge.sinks.analysis.reduction import MOST_SEGMENTS
from tests.control.verdicts.test_analysis import drawn


async def fails_in_german(trial, **plan):
    """The tags `language` and `copy` are the same."""
    await trial.launch(**plan)
    start = 0
    for language, users, quality in (("en", 200, 4.4), (None, 40, 4.4), ("de", 20, 1)):
        tags = {"language": language, "copy": language} if language else {}
        await trial.users("a", users, 3.5, start=start, tags=tags)
        await trial.users("b", users, quality, start=start, tags=tags)
        start += users


def effects(results):
    return [
        (e.value, e.users, pytest.approx(e.comparisons[0].difference)) for e in results.segments
    ]


async def test_harm_in_a_declared_segment_withholds_ship_and_is_named(trial):
    await fails_in_german(trial, segments=["language"])
    results = await trial.results()
    assert results.comparisons[0].interval[0] > 0
    assert results.verdict.reason == 'Wait on b: quality is worse in b where language is "de".'
    assert effects(results) == [("en", 400, 0.9), (None, 80, 0.9), ("de", 40, -2.5)]

    explored = await results_by(trial.database, "e", "copy")
    assert [e.exploratory for e in (*results.segments, *explored.segments)] == [0] * 3 + [1] * 3
    for declared, other in zip(results.segments, explored.segments, strict=True):
        assert other.comparisons[0].interval == pytest.approx(declared.comparisons[0].interval)
    assert "for exploring" in drawn(explored) and "for exploring" not in drawn(results)


async def test_any_tag_can_be_explored_also_where_results_were_fixed_without_sums(trial):
    await fails_in_german(trial)
    await trial.call(changes.ship, "test", "e", "b")
    assert (await trial.results()).segments == []
    await trial.sql("UPDATE results SET epochs = NULL; TRUNCATE experiment_sums, contributions")
    results = await results_by(trial.database, "e", "language")
    assert results.verdict.decision == "ship"
    assert effects(results) == [("en", 400, 0.9), (None, 80, 0.9), ("de", 40, -2.5)]
    assert effects(await results_by(trial.database, "e", "'; %s {x}")) == [
        (None, 520, 0.9 - 3.4 / 13)
    ]


@pytest.mark.parametrize("declared", [[], ["city"]])
async def test_the_earliest_turn_decides_and_small_values_are_pooled(trial, declared):
    await trial.launch(segments=declared)
    await trial.store(trial.turn("a", n, tags={"city": f"c{n:02}"}) for n in range(30))
    await trial.results()
    earlier = datetime.now(UTC) - timedelta(minutes=1)
    await trial.store(
        [
            *(trial.turn("a", n, tags={"city": "first"}, time=earlier) for n in range(3)),
            *(trial.turn("a", n, tags={"city": "later"}) for n in range(30)),
        ]
    )
    segments = (await results_by(trial.database, "e", "city")).segments
    assert len(segments) == MOST_SEGMENTS + 1
    assert [(each.value, each.users, each.rest) for each in (*segments[:2], segments[-1])] == [
        ("first", 3, False),
        ("c03", 1, False),
        (None, 8, True),
    ]


async def test_a_segment_in_which_every_user_fails_alike_is_named(trial):
    await trial.launch(segments=["language"])
    await trial.users("a", 200, 3, tags={"language": "en"})
    await trial.users("b", 200, 4, tags={"language": "en"})
    await trial.store(
        trial.turn(variant, 200 + n, metrics={"quality": quality}, tags={"language": "de"})
        for variant, quality in (("a", 4.4), ("b", 1))
        for n in range(20)
    )
    assert (await trial.results()).variants[1].checks == ["segment_harm"]


async def test_turns_from_before_a_scoped_launch_keep_their_segment(trial):
    await trial.users("a", 20, 3, tags={"language": "en"}, environment="production")
    await trial.users("a", 20, 3, tags={"language": "de"}, environment="production")
    await trial.users("b", 20, 3, tags={"language": "de"}, environment="staging")
    await trial.launch(segments=["language"], starts_at="2020-01-01T00:00Z")
    assert [(each.value, each.users) for each in (await trial.results()).segments] == [("en", 20)]


async def test_a_segment_is_a_users_first_value_in_any_order_of_batches(trial):
    await trial.launch()
    rng, now, turns, expected = random.Random(7), datetime.now(UTC), [], {}
    for user in range(60):
        firsts = expected[f"a{user}"] = {}
        for number in range(rng.randint(1, 6)):
            tags = {tag: rng.choice(["", "x", "y", "z"]) for tag in "pq" if rng.random() < 0.5}
            firsts |= {tag: value for tag, value in tags.items() if value and tag not in firsts}
            turns.append(
                trial.turn("a", user, tags=tags, time=now + timedelta(microseconds=number))
            )
    rng.shuffle(turns)
    for start in range(0, len(turns), 40):
        await trial.store(turns[start : start + 40])
    stored = await trial.sql("SELECT user_id, first_tags FROM user_turns")
    assert {each["user_id"]: each["first_tags"] or {} for each in stored} == expected
