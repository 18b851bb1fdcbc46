"""The configuration as the roles hold it in memory."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..schemas.config.experiments import Experiment, JudgePin
from ..schemas.config.policies import JudgingPolicy
from ..schemas.config.prices import PriceSpec
from ..schemas.config.rubrics import Rubric
from ..schemas.metrics import CONVERSATION
from .sample import panel_of


@dataclass(frozen=True)
class Snapshot:
    """The configuration at one revision."""

    revision: int
    experiments: dict[str, Experiment]
    policies: dict[str, JudgingPolicy]
    # The latest version of each.
    rubrics: dict[str, Rubric]
    erased_users: frozenset[bytes]
    # By the model's name in lower case.
    prices: dict[str, PriceSpec] = field(default_factory=dict)
    # The evaluators that judge whole conversations: the built-in one, and some plug-ins.
    conversational: frozenset[str] = frozenset([CONVERSATION])
    is_of_conversations: bool = False

    @cached_property
    def of_turns(self) -> "Snapshot":
        """Turns and conversations are sampled alike, and apart, each for its own evaluators."""
        return replace(self, policies=self._policies(of_conversations=False))

    @cached_property
    def of_conversations(self) -> "Snapshot":
        policies = self._policies(of_conversations=True)
        having = {agent: each for agent, each in policies.items() if each.evaluators}
        return replace(self, policies=having, is_of_conversations=True)

    def subjects_of(self, agent: str) -> list["Snapshot"]:
        """Those of the two that have a judging entry for it."""
        return [each for each in (self.of_turns, self.of_conversations) if agent in each.policies]

    def panel_of(self, experiment: str) -> str:
        return panel_of(experiment, self.is_of_conversations)

    def _policies(self, of_conversations: bool) -> dict[str, JudgingPolicy]:
        return {
            agent: each.with_only(
                [e for e in each.evaluators if (e in self.conversational) == of_conversations]
            )
            for agent, each in self.policies.items()
        }

    def is_running(self, experiment: str) -> bool:
        return experiment in self.experiments and self.experiments[experiment].status == "running"

    def rubric_of(self, agent: str, evaluator: str = "rubric") -> Rubric:
        return self.rubrics.get(f"{evaluator}_{agent}") or self.rubrics[f"{evaluator}_default"]

    def criteria_of(self, agent: str) -> list[str]:
        """As metrics. Those of conversations, only where it has them judged."""
        is_judged = agent in self.policies and CONVERSATION in self.policies[agent].evaluators
        evaluators = ["rubric", *[CONVERSATION] * is_judged]
        return [metric for each in evaluators for metric in self.rubric_of(agent, each).metrics]

    def judge_for(self, agent: str, experiment: str | None) -> JudgePin:
        """The rubric and model pinned at the experiment's launch, else today's.

        A model of None stands for the judge process's own.
        """
        launched = self.experiments.get(experiment or "")
        if launched and agent in launched.judges:
            return launched.judges[agent]
        policy = self.policies.get(agent)
        return JudgePin(rubric=self.rubric_of(agent), model=policy.model if policy else None)
