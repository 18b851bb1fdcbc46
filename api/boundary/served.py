"""What a client is served of the configuration, if its key has only some agents."""

from typing import Any

from ...schemas.agents import Agents
from ...schemas.config.served import ServingConfig, Split


def served_to(agents: Agents, config: ServingConfig) -> ServingConfig:
    """Of a cohort it gets the draw, so that a user has one variant, and its own agents' prompts."""
    if agents.are_all:
        return config
    return config.model_copy(update={name: _own(agents, part) for name, part in config})


def _own(agents: Agents, part: Any) -> Any:
    """Every mapping here goes by agent."""
    match part:
        case dict():
            return {agent: each for agent, each in part.items() if agent in agents}
        case [Split(), *_]:
            return [own for each in part if (own := _own_split(agents, each)).agents]
    return part


def _own_split(agents: Agents, split: Split) -> Split:
    return split.model_copy(
        update={
            "agents": [agent for agent in split.agents if agent in agents],
            "leaves_prompts": [agent for agent in split.leaves_prompts if agent in agents],
            "default_params": _own(agents, split.default_params),
            "variants": [
                each.model_copy(update={"prompts": _own(agents, each.prompts)})
                for each in split.variants
            ],
        }
    )
