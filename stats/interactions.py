"""Whether two experiments' challengers do worse together than their effects apart would say."""

from typing import NamedTuple

from .design import Pair
from .effects import Effect, compare
from .guardrails import Scale, is_worse
from .moments import total
from .sequences import Confidence


class Interaction(NamedTuple):
    # How much worse our challenger's effect is beside theirs than beside their control.
    size: float
    # The two together are also worse than one of them alone, and not merely no better.
    is_harmful: bool


def interaction_of(
    beside_control: Pair, beside_challenger: Pair, scale: Scale, confidence: Confidence
) -> Interaction | None:
    """Each pair is our control and our challenger, among the users of one of their variants."""
    apart, together = compare(*beside_control), compare(*beside_challenger)
    if not (isinstance(apart, Effect) and isinstance(together, Effect)):
        return None
    change = Effect(
        together.difference - apart.difference,
        together.variance + apart.variance,
        together.control_users + apart.control_users,
        together.variant_users + apart.variant_users,
    )
    ours_alone, both = (
        total(arms[1].values()).mean for arms in (beside_control, beside_challenger)
    )
    if not is_worse(change, ours_alone, scale, confidence):
        return None
    is_harmful = min(scale.sign * together.difference, scale.sign * (both - ours_alone)) < 0
    return Interaction(abs(change.difference), is_harmful)
