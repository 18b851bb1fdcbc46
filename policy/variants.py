"""Which prompt a user gets. The server and the SDK decide it the same way."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from operator import attrgetter

from ..schemas.config.served import Answer, Resolution, ServingConfig, Split
from .draw import choose, position
from .environments import counts_in

# An experiment that a user has entered, with their variant's label and their epoch.
Entered = tuple[Split, str | None, int | None]


def served_in(
    splits: Iterable[Split], defaults: dict[str, Resolution], environment: str | None, now: datetime
) -> ServingConfig:
    """All that a client of this environment may know of, given the splits from the oldest.

    A client that reads only `experiments` takes an agent's first there, and draws it by user.
    """
    config, taken = ServingConfig(defaults=dict(defaults)), set[str]()
    for rank, split in enumerate(s for s in splits if counts_in(s.environments, environment)):
        is_early = bool(split.starts_at and split.starts_at > now)
        split = split.model_copy(update={"early": is_early, "rank": rank})
        if split.external:
            config.experiments.append(split)
        elif split.is_shadow:
            config.shadow_experiments.append(split)
            # So a client that knows no shadows serves the control too.
            config.defaults |= {a: merge(config, a, [(split, None, None)]) for a in split.agents}
        elif split.by_group or taken.intersection(split.agents):
            config.more_experiments.append(split)
        else:
            config.experiments.append(split)
            taken.update(split.agents)
    return config


def splits_for(config: ServingConfig, agent: str) -> list[Split]:
    """The running experiments in which we assign this agent's users, from the oldest."""
    ours = [split for split in config.splits if agent in split.agents and not split.external]
    return sorted(ours, key=attrgetter("rank")) if len(ours) > 1 else ours


def exposure_point(split: Split, unit_id: str) -> float:
    # Another seed than the draw's, so that those who enter are split evenly at any exposure.
    return position(f"exposure:{split.seed}", unit_id)


def admits(split: Split, unit_id: str, attributes: Mapping[str, str]) -> bool:
    """Whether a user or group may enter now. It says nothing of one who has entered, and stays."""
    return admits_at(split, exposure_point(split, unit_id), attributes)


def admits_at(split: Split, point: float, attributes: Mapping[str, str]) -> bool:
    return is_in_the_audience(split, attributes) and is_exposed(split, point)


def is_in_the_audience(split: Split, attributes: Mapping[str, str]) -> bool:
    return all(attributes.get(name) in values for name, values in split.audience.items())


def is_exposed(split: Split, point: float) -> bool:
    # It is rounded because 45.64 / 100 is a little over 0.4564.
    return point < round(split.exposure * 100) / 10_000


def draw(split: Split, unit_id: str) -> str:
    weights = {variant.label: variant.weight for variant in split.variants if not variant.disabled}
    return choose(position(split.seed, unit_id), weights)


def shadows_for(split: Split, unit_id: str) -> list[str]:
    """The challengers that answer this user or group, if they are in the audience."""
    is_drawn = is_exposed(split, exposure_point(split, unit_id))
    return [each.label for each in split.variants[1:] if is_drawn and each.weight]


def serve(
    config: ServingConfig,
    agent: str,
    entered: list[Entered],
    user_id: str | None,
    group_id: str | None,
    attributes: Mapping[str, str],
) -> Answer:
    """As `merge`, with the control of each shadow experiment, and what its challengers make."""
    shadowing = [
        (split, unit_id)
        for split in config.shadow_experiments
        if user_id and agent in split.agents and is_in_the_audience(split, attributes)
        if (unit_id := group_id if split.by_group else user_id)
    ]
    if not shadowing:
        return merge(config, agent, entered)
    controls = ((split, split.variants[0].label, split.epoch) for split, _ in shadowing)
    entered = sorted([*entered, *controls], key=lambda each: each[0].rank)
    answer = merge(config, agent, entered)
    for split, unit_id in shadowing:
        others = [each for each in entered if each[0] is not split]
        answer.shadows += [
            merge(config, agent, [(split, label, split.epoch), *others])
            for label in shadows_for(split, unit_id)
        ]
    return answer


def merge(config: ServingConfig, agent: str, entered: Iterable[Entered]) -> Answer:
    """The default, under what each experiment sets. A disabled variant gives the control's."""
    default = config.defaults.get(agent) or Resolution()
    prompt, params, experiments, oldest = default.prompt, dict(default.params), {}, None
    for split, label, epoch in entered:
        own = next((v for v in split.variants if v.label == label and not v.disabled), None)
        if own:
            experiments[split.id] = own.label
            oldest = oldest or {"experiment": split.id, "variant": own.label, "epoch": epoch}
        served = own or split.variants[0]
        if agent not in split.leaves_prompts:
            prompt = served.prompts.get(agent)
        # A key that it compares is never the default of the day, also where a variant omits it.
        for key in (key for variant in split.variants for key in variant.params):
            params.pop(key, None)
        params |= split.params_for(agent, served)
    return Answer(prompt=prompt, params=params, experiments=experiments, **oldest or {})
