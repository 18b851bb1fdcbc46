import random
from collections import defaultdict

import pytest

from splitjudge.stats.caps import bin_of, capped, wild_bound
from splitjudge.stats.guardrails import Scale
from splitjudge.stats.limits import Limit, passes_limit
from splitjudge.stats.moments import Moments

LOWER = Scale(-1)


def binned(values):
    bins = defaultdict(list)
    for value in values:
        bins[bin_of(value)].append(value)
    return {number: Moments.of(each) for number, each in bins.items()}


def bound(*arms):
    return wild_bound([binned(arm)] for arm in arms)


def passes(control, variant):
    return passes_limit(control, variant, Limit(1000, LOWER))


@pytest.mark.parametrize("share", [1, 0.02])
@pytest.mark.parametrize("spread", [0.1, 1])
def test_ordinary_values_are_never_capped_and_one_wild_one_always_is(share, spread):
    rng = random.Random(4)
    for _ in range(30):
        a, b = (
            [rng.lognormvariate(3, spread) * (rng.random() < share) for _ in range(1000)]
            for _ in "ab"
        )
        assert bound(a, b) is None
        wild = rng.choice([1, -1]) * 10 ** rng.uniform(5, 15)
        found = bound(a, [*b, wild])
        assert max(a + b) <= found < 2 * max(a + b)
        assert capped(binned([*b, wild]), found)[1] == 1


def test_large_values_that_are_common_in_one_variant_are_not_capped():
    ordinary = [100.0 + n for n in range(1000)]
    assert bound(ordinary, [*ordinary, *[1e6] * 6]) is None


@pytest.mark.parametrize("users", [10, 12, 200])
@pytest.mark.parametrize("wild", [0, 2e7])
def test_one_user_neither_hides_a_hard_limit_nor_passes_it(users, wild):
    fast, slow = ([mean + n % 7 for n in range(users)] for mean in (500, 10_000))

    assert passes([wild, *fast[1:]], slow) and passes(fast, [wild, *slow[1:]])
    assert not passes(fast, [wild, *fast[1:]])
    assert not passes([wild, *slow[1:]], slow)


@pytest.mark.parametrize("users", [20, 50, 100, 1000])
def test_eight_hung_turns_in_either_arm_hide_no_hard_limit(users):
    fast, slow = ([mean + n % 7 for n in range(users)] for mean in (500, 10_000))
    hung = [2e7] * 8
    assert passes(hung + fast[8:], slow) and passes(fast, hung + slow[8:])
    assert not passes(hung + slow[8:], slow)
    assert users == 20 or not passes(fast, hung + fast[8:])


def test_an_outage_of_both_arms_is_seldom_blamed_on_one():
    rng = random.Random(6)

    def arm(share):
        return [360_000 if rng.random() < share else rng.gauss(500, 50) for _ in range(60)]

    assert sum(passes(arm(share), arm(share)) for share in [0.3, 0.5, 0.9] * 300) <= 5


@pytest.mark.parametrize("users", [50, 300, 1000])
def test_turns_that_hang_as_often_in_both_arms_are_seldom_blamed_on_one(users):
    rng = random.Random(8)

    def arm():
        return [6e5 if rng.random() < 10 / users else rng.gauss(500, 50) for _ in range(users)]

    assert sum(passes(arm(), arm()) for _ in range(200)) <= 4
