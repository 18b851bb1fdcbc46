"""Whether an outside system has assigned whole groups, so that their users are not independent."""

from collections import Counter
from collections.abc import Sequence

# With fewer users who could have differed from their group, it matters little, and chance may fool.
_FEWEST_EXPECTED = 10
# Some users of a whole group are served another variant all the same, as when they move.
_MOST_STRAYS = 0.25


def were_assigned_whole(groups: Sequence[Sequence[str]]) -> bool:
    """From the variants of each group's users: whether far fewer differ than a draw would give."""
    usual = [Counter(each).most_common(1)[0] for each in groups]
    variants = Counter(variant for variant, _ in usual)
    if len(variants) < 2:
        return False
    users = Counter(variant for each in groups for variant in each)
    chance = 1 - max(users.values()) / users.total()
    expected = chance * (users.total() - len(groups))
    strays = users.total() - sum(count for _, count in usual)
    return expected >= _FEWEST_EXPECTED and strays < _MOST_STRAYS * expected
