"""What the mathematics is given: an experiment's plan, and each variant's users."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .caps import Bins
from .checks import Finding
from .correction import AUDIT_TUNING, AuditsByEpoch
from .effects import ByEpoch
from .guardrails import Margin, Scale
from .limits import Limit
from .moments import Moments
from .sequences import TUNING, Confidence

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

    def share_with(self, metric: str) -> ByEpoch:
        """Each user as 1 if they have a value, or else 0."""
        shares = {}
        for epoch, users in self.users_by_epoch.items():
            having = self.metrics.get(metric, {}).get(epoch, Moments()).n
            shares[epoch] = Moments(having, 1.0) + Moments(users - having)
        return shares


def values_of(metric: str, control: Arm, variant: Arm) -> Pair:
    return control.metrics.get(metric, {}), variant.metrics.get(metric, {})


class AtEqualDepth(NamedTuple):
    """One metric in two arms, with each turn set against turns as far into a conversation."""

    all_turns: Pair
    first_turns: Pair
    # It happens to a user about once, like a purchase, so its mean falls as turns are added.
    is_an_event: bool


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
    tuning: float = TUNING
    group_size: float | None = None

    def of_groups(self, groups: int, users: int, min_groups: int) -> "Design":
        """Most groups come early and no more follow, so every sequence is tuned to their number."""
        return replace(
            self,
            min_users=min_groups,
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
        if self.planned_users is None or not share:
            return self.confidence
        return replace(self.confidence, tuning=self.planned_users * share)
