"""What the mathematics is given: an experiment's plan, and each variant's users."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from .caps import Bins
from .checks import Finding
from .correction import AUDIT_TUNING, AuditsByEpoch
from .effects import ByEpoch
from .guardrails import Margin, Scale
from .limits import Limit
from .moments import Moments
from .sequences import TUNING, Confidence

# In standard errors. What was shown stands while a single look would show it too, and once it is
# announced, until the estimate is this near to showing nothing.
_STANDS, _STANDS_ANNOUNCED = 1.96, 1.0

# The control's, then the challenger's.
Pair = tuple[ByEpoch, ByEpoch]


@dataclass(frozen=True)
class Arm:
    """One variant's users, reduced to the moments of their values."""

    label: str
    users: int
    metrics: Mapping[str, ByEpoch]
    # Shares that should not depend on the variant, such as that of failed judgments.
    rates: Mapping[Finding, ByEpoch] = field(default_factory=dict)
    audits: Mapping[str, AuditsByEpoch] = field(default_factory=dict)
    users_by_epoch: Mapping[int, int] = field(default_factory=dict)
    # Every user's total, for the metrics whose owner has not said how to count them.
    totals: Mapping[str, ByEpoch] = field(default_factory=dict)
    # The same users, by each watched segment's name.
    segments: Mapping[str, Mapping[str, ByEpoch]] = field(default_factory=dict)
    # By metric and epoch, the uncapped values in each order of magnitude.
    magnitudes: Mapping[str, Mapping[int, Bins]] = field(default_factory=dict)
    # The deciding metrics again, without what the units' earlier values predict.
    adjusted: Mapping[str, ByEpoch] = field(default_factory=dict)

    def share_with(self, metric: str) -> ByEpoch:
        """Each user as 1 if they have a value, or else 0."""
        shares = {}
        for epoch, users in self.users_by_epoch.items():
            having = self.metrics.get(metric, {}).get(epoch, Moments()).n
            shares[epoch] = Moments(having, 1.0) + Moments(users - having)
        return shares


def values_of(metric: str, control: Arm, variant: Arm) -> Pair:
    return control.metrics.get(metric, {}), variant.metrics.get(metric, {})


def adjusted_values_of(metric: str, control: Arm, variant: Arm) -> Pair:
    theirs, ours = values_of(metric, control, variant)
    return control.adjusted.get(metric, theirs), variant.adjusted.get(metric, ours)


class Claim(NamedTuple):
    """What one test can show of a challenger."""

    metric: str
    that: Literal["better", "worse", "too_small", "safe", "breached"]
    audited: bool = False


class AtEqualDepth(NamedTuple):
    """One metric in two arms, with each turn set against turns as far into a conversation."""

    all_turns: Pair
    first_turns: Pair
    # It happens to a user about once, like a purchase, so its mean falls as turns are added.
    is_an_event: bool


class Settled(NamedTuple):
    """One metric in two arms, over the conversations that began early enough to be over."""

    control: ByEpoch
    variant: ByEpoch


LikeForLike = AtEqualDepth | Settled


@dataclass(frozen=True)
class Design:
    """The parts of an experiment's plan that the mathematics needs."""

    primary: str
    scale: Scale = field(default_factory=Scale)
    margins: Mapping[str, Margin] = field(default_factory=dict)
    challengers: int = 1
    alpha: float = 0.05
    min_users: int = 100
    min_lift: float | None = None
    # In all variants. Without a horizon, `planned_users` only tunes the sequence.
    horizon: int | None = None
    planned_users: int | None = None
    limits: Mapping[str, Limit] = field(default_factory=dict)
    # A metric that every user with a turn has.
    of_any_turn: str | None = None
    # The deciding metrics that a model scores, and those that earn "ship" only as audited.
    opinions: Collection[str] = ()
    must_audit: Collection[str] = ()
    # The metrics of quality that neither decide nor have a margin.
    watched: Mapping[str, Scale] = field(default_factory=dict)
    # Those of all these whose value for a user is a mean of turns.
    per_turn: Collection[str] = ()
    # Those of which it is a mean of whole conversations.
    per_conversation: Collection[str] = ()
    # The team's own metrics that have no `per_user`.
    unsaid: Collection[str] = ()
    # What earlier looks at this challenger have shown, and whether that was announced.
    standing: Collection[Claim] = ()
    is_announced: bool = False
    tuning: float = TUNING
    group_size: float | None = None

    def of_pairs(self) -> "Design":
        """A pair tells about as much as five users."""
        return replace(self, tuning=TUNING / 5)

    def of_groups(self, groups: int, users: int, min_groups: int) -> "Design":
        """Most groups come early and no more follow, so every sequence is tuned to their number."""
        return replace(
            self,
            min_users=min_groups,
            horizon=None,
            planned_users=None,
            tuning=min(max(groups, 1), TUNING),
            group_size=max(users / max(groups, 1), 1),
        )

    @property
    def deciding(self) -> list[str]:
        return list(dict.fromkeys([self.primary, *self.margins, *self.limits]))

    @property
    def confidence(self) -> Confidence:
        return Confidence(self.alpha, self.tuning, self.group_size).shared_by(self.challengers)

    @property
    def audit_confidence(self) -> Confidence:
        return replace(self.confidence, tuning=min(self.tuning, AUDIT_TUNING))

    def planned_confidence(self, share: float) -> Confidence:
        """For "ship", on a metric that this share of all users brings to the comparison."""
        if self.horizon and share:
            return replace(self.confidence, horizon=self.horizon * share)
        if self.planned_users is None or not share:
            return self.confidence
        return replace(self.confidence, tuning=self.planned_users * share)

    def test_of(self, claim: Claim, share: float = 0) -> Confidence:
        """Harm keeps the sequence that is tight early. `share` is as for `planned_confidence`."""
        if claim.audited:
            confidence = self.audit_confidence
        elif claim.that in ("worse", "breached"):
            confidence = self.confidence
        else:
            confidence = self.planned_confidence(share)
        if claim.that == "breached":
            confidence = confidence.shared_by(len(self.margins))
        if claim in self.standing:
            return replace(confidence, widest=_STANDS_ANNOUNCED if self.is_announced else _STANDS)
        return confidence
