"""What the data says about one challenger, before anything is decided."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .correction import AUDIT_TUNING, AuditsByEpoch, corrected_effect, judge_errors
from .effects import ByEpoch, Effect, Unknown, compare
from .guardrails import Margin, Reading, Scale, differs, read_guardrail
from .sequences import Confidence

# A health check is there to catch real faults: it is stricter, and lets small gaps pass.
_HEALTH = Confidence(0.01)
RATE_TOLERANCE = 0.02


@dataclass(frozen=True)
class Arm:
    """One variant's users, reduced to the moments of their means."""

    label: str
    users: int
    metrics: Mapping[str, ByEpoch]
    # Shares that should not depend on the variant, such as that of failed judgments.
    rates: Mapping[str, ByEpoch] = field(default_factory=dict)
    audits: AuditsByEpoch = field(default_factory=dict)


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
    require_audits: bool = False

    @property
    def confidence(self) -> Confidence:
        return Confidence(self.alpha).shared_by(self.challengers)

    @property
    def audit_confidence(self) -> Confidence:
        return Confidence(self.alpha, AUDIT_TUNING).shared_by(self.challengers)


@dataclass(frozen=True)
class Evidence:
    label: str
    fewest_users: int
    judged: Effect | Unknown
    corrected: Effect | Unknown
    # The audits show that the judge errs more for one arm than for the other.
    judge_biased: bool
    guardrails: Mapping[str, Reading]
    uneven_rates: list[str]


def weigh(design: Design, control: Arm, variant: Arm) -> Evidence:
    def arms(metric: str) -> tuple[ByEpoch, ByEpoch]:
        return control.metrics.get(metric, {}), variant.metrics.get(metric, {})

    breach = design.confidence.shared_by(len(design.margins))
    health = _HEALTH.shared_by(design.challengers)
    errors = judge_errors(control.audits), judge_errors(variant.audits)
    return Evidence(
        label=variant.label,
        fewest_users=min(control.users, variant.users),
        judged=compare(*arms(design.primary)),
        corrected=corrected_effect(control.audits, variant.audits),
        judge_biased=differs(*errors, 0, design.scale.span or 1, design.audit_confidence),
        guardrails={
            metric: read_guardrail(*arms(metric), margin, design.confidence, breach)
            for metric, margin in design.margins.items()
        },
        uneven_rates=[
            name
            for name in sorted(control.rates.keys() & variant.rates.keys())
            if differs(control.rates[name], variant.rates[name], RATE_TOLERANCE, 1, health)
        ],
    )
