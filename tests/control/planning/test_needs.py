import random
from dataclasses import replace
from math import inf
from statistics import median

import numpy as np
import pytest

from splitjudge.control.planning.needs import Question, need_of, users_needed
from splitjudge.control.planning.replays import Spread
from splitjudge.schemas.config.experiments import ExperimentSpec
from splitjudge.schemas.config.plans import Measure
from splitjudge.schemas.durations import DAY
from splitjudge.sinks.runs.past_users import Past, PastTurn, PastUser
from splitjudge.stats.sequences import Confidence


def question(lift=0.1, weights=(50, 50), measure=None, judged=False, rate=0.1, budget=inf, **plan):
    variants = [{"label": f"v{n}", "weight": weight} for n, weight in enumerate(weights)]
    spec = ExperimentSpec(id="e", agent="a", primary="own", variants=variants, **plan)
    return Question(spec, lift, measure or Measure(), judged, rate, budget)


def past(users=2000, turns=1, value=lambda rng: rng.gauss(0, 1), apart=1):
    """Ten days. A user's turns are so many seconds apart."""
    rng, days = random.Random(1), 10 * DAY
    read = []
    for user in range(users):
        times = sorted((user / users * days + n * apart) % days for n in range(turns))
        read.append(PastUser([PastTurn(f"{user}-{t}", t, value(rng), True, False) for t in times]))
    return Past(days, users, read)


@pytest.mark.parametrize(
    ("lift", "weights", "planned"),
    [(0.1, (50, 50), None), (0.2, (90, 10), None), (0.05, (1, 1), 16_000)],
)
def test_the_users_are_those_at_which_a_watched_interval_first_leaves_out_0(lift, weights, planned):
    asked, share = question(lift, weights, planned_users=planned), weights[1] / sum(weights)
    users = np.arange(1, 401) * 100
    noise = np.random.default_rng(1).normal(0, (100 / share / (1 - share)) ** 0.5, (500, 400))
    widths = [Confidence(0.05, horizon=planned).two_sided(n) for n in users]
    found = lift + noise.cumsum(axis=1) / users > widths / np.sqrt(users * share * (1 - share))
    first = users[(found & (users >= 100 / share)).argmax(axis=1)]
    assert users_needed(asked, Spread(1, 1)) == pytest.approx(median(first), rel=0.12)
    assert users_needed(asked, Spread(1, 1), 0.8) == pytest.approx(
        np.quantile(first, 0.8), rel=0.12
    )


def test_a_large_lift_still_needs_min_users_in_the_smallest_variant():
    assert need_of(question(5, (60, 30, 10)), past()).users == 1000


@pytest.mark.parametrize("lift", [0.1, 0.3])
def test_the_days_follow_the_pace_of_new_users_and_the_exposure(lift):
    whole = need_of(question(lift), past())
    assert whole.days == pytest.approx(whole.users / 200, rel=0.02)
    assert need_of(question(lift, exposure=10), past()).days == pytest.approx(whole.days * 10, 0.02)
    ramp = [{"exposure": 10, "hold": "P2D"}, {"exposure": 100}]
    assert need_of(question(lift, ramp=ramp), past()).days == pytest.approx(whole.days + 1.8)


def test_users_who_come_back_every_day_are_not_new_ones():
    assert need_of(question(0.01), past(200, turns=10, apart=DAY)).days == inf


def test_a_sum_counts_users_with_no_value_and_a_mean_does_not():
    buyers = past(value=lambda rng: rng.uniform(90, 110) if rng.random() < 0.1 else None)
    by_sum = need_of(question(1, measure=Measure(per_user="sum")), buyers).users
    assert by_sum == pytest.approx(users_needed(question(1), Spread(1, 903)), rel=0.15)
    by_mean = need_of(question(1), buyers).users
    assert by_mean == pytest.approx(users_needed(question(1), Spread(0.1, 33.3)), rel=0.2)


def test_one_wild_value_moves_the_forecast_no_more_than_the_verdict():
    wild = past()
    wild.read[0].turns[0] = wild.read[0].turns[0]._replace(value=1e6)
    assert need_of(question(), wild).users == pytest.approx(need_of(question(), past()).users, 0.05)


def test_a_judged_metric_takes_fewer_users_as_more_turns_are_paid_for():
    traffic = past(1000, turns=4)
    needs = {rate: need_of(question(judged=True, rate=rate), traffic) for rate in (0.05, 0.25, 1)}
    for rate, spread in ((0.05, Spread(0.2, 1)), (0.25, Spread(1, 1)), (1, Spread(1, 0.25))):
        assert needs[rate].users == pytest.approx(users_needed(question(), spread), rel=0.1)
        assert needs[rate].judged_turns == pytest.approx(4 * rate * needs[rate].users, rel=0.01)
    bound = need_of(question(judged=True, rate=1, budget=20), traffic)
    assert (bound.users, bound.judged_turns) == pytest.approx(
        (needs[0.05].users, needs[0.05].judged_turns), rel=0.01
    )


def in_groups(groups, between=0.5):
    """Heavy-tailed groups whose users come back every day."""
    rng, read = random.Random(1), []
    for group in range(groups):
        mean = rng.gauss(0, between)
        for user in range(1 + int(rng.lognormvariate(1.5, 1))):
            times = [day * DAY + rng.random() * DAY for day in range(10)]
            turns = [
                PastTurn(f"{group}-{user}-{t}", t, rng.gauss(mean, 1), True, False) for t in times
            ]
            read.append(PastUser(turns, group_id=f"g{group}"))
    return Past(10 * DAY, len(read), read, groups)


@pytest.mark.parametrize("judged", [False, True])
def test_groups_are_counted_as_units_and_none_is_invented(judged):
    traffic = in_groups(150)
    enough = need_of(question(0.4, judged=judged, unit="group"), traffic)
    assert 0.25 < enough.spread.variance < 0.9
    assert 60 < enough.users <= 150 and enough.days < 10
    too_few = need_of(question(0.1, judged=judged, unit="group"), traffic)
    assert too_few.users > 600 and too_few.days == inf


def test_the_default_sample_reaches_every_user_while_they_are_few():
    traffic, asked = past(2000), question(judged=True)
    everyone = need_of(replace(asked, allowance=1000), traffic)
    assert everyone.users == pytest.approx(need_of(replace(asked, rate=1), traffic).users, 0.01)
    half = need_of(replace(asked, allowance=100), traffic)
    assert half.users == pytest.approx(2 * everyone.users, rel=0.05)


def test_returning_users_count_for_what_their_past_predicts():
    rng, read = random.Random(2), []
    for user in range(3000):
        mean = rng.gauss(0, 0.6**0.5)
        turns = [(f"{user}-{day}", day * DAY, rng.gauss(mean, 0.4**0.5)) for day in (1, 9)]
        read.append(PastUser([PastTurn(*each, True, False) for each in turns]))
    traffic = Past(10 * DAY, len(read), read)
    plain, adjusted = (need_of(question(adjust=each), traffic) for each in (False, True))
    assert adjusted.spread.variance / plain.spread.variance == pytest.approx(0.64, abs=0.05)
