"""The named checks that a decision comes from. Their sentences are made where they are shown."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Check(StrEnum):
    # What decides.
    HARD_LIMIT = auto()
    SAMPLE_RATIO = auto()
    BREACH = auto()
    WORSE = auto()
    WORSE_FOR_ALL = auto()
    BETTER = auto()
    # Beside BETTER: the corrected effect does not show it.
    UNCONFIRMED = auto()
    # Beside BETTER or WORSE: an earlier look showed it, and the evidence has not turned.
    STANDS = auto()
    # Beside BETTER or WORSE: some of the difference comes from how long users stay.
    AT_EQUAL_DEPTH = auto()
    # Beside BETTER, where the primary metric is a cost: what it saves, and the most that it loses.
    SAVING = auto()
    AT_MOST_WORSE = auto()
    NO_WORSE = auto()
    # Beside BETTER: cost, tokens or latency are shown to be higher.
    TRADE_OFF = auto()
    # Beside harm: it rests on a model's word, so nothing is done until audits confirm it.
    ADVICE = auto()
    MIN_LIFT = auto()
    DEADLINE = auto()
    # It was rolled back earlier, which is final.
    ROLLED_BACK = auto()
    DISABLED = auto()
    ENDED = auto()

    # Too little is known yet. The first four are named as in Unknown.
    NO_DATA = auto()
    TOO_FEW_USERS = auto()
    NO_VARIANCE = auto()
    TOO_FEW_AUDITS = auto()
    MIN_USERS = auto()
    MIN_DURATION = auto()
    NO_DIFFERENCE = auto()
    GUARDRAIL_UNKNOWN = auto()
    # What the judge makes of a metric that waits for audits, and how many should settle it.
    JUDGED_BETTER = auto()
    JUDGED_SAFE = auto()
    AUDITS_NEEDED = auto()
    PER_USER_UNSAID = auto()
    # A decision is reached, and waits for the events that had been sent by then.
    UNREAD_EVENTS = auto()

    # The figures may mislead.
    JUDGE_BIASED = auto()
    TOTAL_OPPOSED = auto()
    UNEQUAL_DEPTH = auto()
    UNEQUAL_DEPTH_UNSAID = auto()
    STILL_OPEN = auto()
    OVER_LIMIT = auto()
    OTHER_HARM = auto()
    HARMFUL_TOGETHER = auto()
    WEAKER_TOGETHER = auto()
    SEGMENT_HARM = auto()
    SEGMENT_UNSEEN = auto()
    MIXED_USERS = auto()
    FRESHNESS = auto()

    # A share that differs between the variants.
    FALLBACKS = auto()
    UNANSWERED = auto()
    UNSCORED = auto()
    FAILED = auto()
    NOT_APPLICABLE = auto()
    USERS_WITH_A_TURN = auto()
    USERS_WITH_A_VALUE = auto()


@dataclass(frozen=True)
class Finding:
    """What one check found, with what its sentence needs."""

    check: Check
    metric: str = ""
    figures: tuple[float, ...] = ()
    # It speaks of the metric as corrected by audits.
    audited: bool = False
    # Whom it is about: a segment, or the users of another experiment's variant.
    segment: str = ""
