"""Which runs are judged, and with what. The choice is blind to variant and outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b

from ..schemas.config import JudgingPolicy, Rubric
from ..schemas.experiments import Experiment, JudgePin

DEFAULT_RUBRIC = "rubric_default"


def is_sampled(run_id: str, rate: float) -> bool:
    """The runs sampled at one rate are among those sampled at any higher rate."""
    return int.from_bytes(blake2b(run_id.encode(), digest_size=6).digest()) < rate * 2**48


def has_tags(policy: JudgingPolicy, tags: Mapping[str, str] | None) -> bool:
    return not policy.tags or policy.tags.items() <= (tags or {}).items()


@dataclass(frozen=True)
class Snapshot:
    """The configuration at one revision."""

    revision: int
    experiments: dict[str, Experiment]
    policies: dict[str, JudgingPolicy]
    # The latest version of each.
    rubrics: dict[str, Rubric]
    erased_users: frozenset[bytes]

    def is_running(self, experiment: str) -> bool:
        return experiment in self.experiments and self.experiments[experiment].status == "running"

    def rubric_of(self, agent: str) -> Rubric:
        return self.rubrics.get(f"rubric_{agent}") or self.rubrics[DEFAULT_RUBRIC]

    def judge_for(self, agent: str, experiment: str | None) -> JudgePin:
        """The rubric and model pinned at the experiment's launch, else today's.

        A model of None stands for the judge process's own.
        """
        launched = self.experiments.get(experiment or "")
        if launched and agent in launched.judges:
            return launched.judges[agent]
        policy = self.policies.get(agent)
        return JudgePin(rubric=self.rubric_of(agent), model=policy.model if policy else None)
