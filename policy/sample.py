"""Which runs are judged. The choice is blind to variant and outcome."""

from collections.abc import Mapping
from datetime import timedelta
from enum import Enum, auto
from hashlib import blake2b

from ..schemas.config.experiments import Experiment
from ..schemas.config.policies import JudgingPolicy
from ..schemas.events import LIVE_KINDS, SHADOW
from ..schemas.runs import Run
from .budget import has_budget

# A user's turn is picked once they have been quiet this long, so that a conversation costs one
# judgment. No pick is held longer than the second. Both go by the turns' own times.
QUIET = timedelta(minutes=2)
LONGEST_HOLD = timedelta(minutes=4)

# Where runs stand for the conversations that they end, the priorities of those, by run id.
Priorities = Mapping[str, float] | None


class Unsampled(Enum):
    NOT_LIVE = auto()
    NO_POLICY = auto()
    NO_EVALUATOR = auto()
    OTHER_TAGS = auto()
    RATE = auto()
    # The run alone does not decide: its experiment's panel does.
    BY_USER = auto()


def why_unsampled(
    run: Run,
    policy: JudgingPolicy | None,
    experiment: Experiment | None = None,
    priorities: Priorities = None,
) -> Unsampled | None:
    """None for a run that is judged."""
    if run.kind not in LIVE_KINDS and not is_counted(run, experiment):
        return Unsampled.NOT_LIVE
    if policy is None:
        return Unsampled.NO_POLICY
    if not policy.evaluators:
        return Unsampled.NO_EVALUATOR
    if policy.tags and not policy.tags.items() <= (run.tags or {}).items():
        return Unsampled.OTHER_TAGS
    if is_counted(run, experiment):
        return Unsampled.BY_USER
    return None if is_sampled(run.run_id, policy.rate, priorities) else Unsampled.RATE


def is_counted(run: Run, experiment: Experiment | None) -> bool:
    return (
        experiment is not None
        # Of a pair, the shadow is sampled, and its live turn is judged with it.
        and (run.kind == SHADOW if experiment.plan.shadow else run.kind in LIVE_KINDS)
        and run.agent == experiment.agent
        and bool(run.variant)
        and not (run.fallback or run.outside)
        and (experiment.ended_at is None or run.time < experiment.ended_at)
    )


def is_sampled(run_id: str, rate: float, priorities: Priorities = None) -> bool:
    """The runs sampled at one rate are among those sampled at any higher rate."""
    return priority_in(priorities, run_id) < rate


def priority_of(run_id: str) -> float:
    """From 0 to 1. A user's turns are judged lowest first."""
    return int.from_bytes(blake2b(run_id.encode(), digest_size=6).digest()) / 2**48


def priority_in(priorities: Priorities, run_id: str) -> float:
    return priority_of(run_id) if priorities is None else priorities[run_id]


def panel_of(experiment: str, of_conversations: bool) -> str:
    """An experiment's conversations have a panel of their own. No id has a tab."""
    return f"{experiment}\tconversations" if of_conversations else experiment


def experiment_of(panel: str) -> str:
    return panel.partition("\t")[0]


def priority_of_user(agent: str, user_id: str) -> float:
    """Users join a panel lowest first. An agent's experiments so come to judge the same turns."""
    return priority_of(f"user:{agent}:{user_id}")


def group_in(experiment: Experiment, group_id: str | None) -> str:
    """Where groups may be the unit, a person is sampled apart in each of theirs."""
    return group_id if group_id and experiment.plan.may_go_by_group else ""


def judges_at_once(policy: JudgingPolicy) -> bool:
    """With every turn to be judged and no budget, there is nothing to choose or to wait for."""
    return policy.rate == 1 and not has_budget(policy)
