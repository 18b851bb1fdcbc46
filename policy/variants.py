"""Which prompt a user gets. The server and the SDK decide it the same way."""

from collections.abc import Mapping
from datetime import datetime

from ..schemas.config.served import Resolution, ServingConfig, Split
from .draw import choose, position
from .environments import counts_in


def served_in(config: ServingConfig, environment: str | None, now: datetime) -> ServingConfig:
    """All that a client of this environment may know of. It can then serve no other's."""
    splits = [
        split.model_copy(update={"early": bool(split.starts_at and split.starts_at > now)})
        for split in config.experiments
        if counts_in(split.environments, environment)
    ]
    return config.model_copy(update={"experiments": splits})


def split_for(config: ServingConfig, agent: str) -> Split | None:
    """The running experiment in which we assign this agent's users."""
    for split in config.experiments:
        if agent in split.agents and not split.external:
            return split
    return None


def admits(split: Split, user_id: str, attributes: Mapping[str, str]) -> bool:
    """Whether the user may enter now. It says nothing of one who has entered, and stays."""
    if not all(attributes.get(name) in values for name, values in split.audience.items()):
        return False
    # Another seed than the draw's, so that those who enter are split evenly at any exposure.
    # It is rounded because 45.64 / 100 is a little over 0.4564.
    return position(f"exposure:{split.seed}", user_id) < round(split.exposure * 100) / 10_000


def draw(split: Split, user_id: str) -> str:
    weights = {variant.label: variant.weight for variant in split.variants if not variant.disabled}
    return choose(position(split.seed, user_id), weights)


def default_for(config: ServingConfig, agent: str) -> Resolution:
    return config.defaults.get(agent) or Resolution()


def outside(config: ServingConfig, agent: str) -> Resolution:
    return default_for(config, agent).model_copy(update={"outside": True})


def resolve(split: Split, agent: str, label: str | None, epoch: int | None) -> Resolution:
    """What a user of this variant gets. A disabled one gives the control's prompt, unlabelled."""
    for variant in split.variants:
        if variant.label == label and not variant.disabled:
            return Resolution(
                experiment=split.id,
                variant=label,
                epoch=epoch,
                prompt=variant.prompts.get(agent),
                params=split.params_for(agent, variant),
            )
    control = split.variants[0]
    return Resolution(prompt=control.prompts.get(agent), params=split.params_for(agent, control))
