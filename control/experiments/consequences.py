"""What a change does that its author may not expect, in sentences.

They name versions and hold no live figures: one reads the same for as long as it is true.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from ...policy.environments import PRODUCTION
from ...schemas.agents import Agents
from ...schemas.config.experiments import Experiment, StoredVariant
from ...schemas.config.prompts import named
from ...schemas.config.served import Resolution
from ...schemas.results.verdicts import Results
from ...sinks.config.configuration import begin_change, list_experiments
from ...sinks.config.prompts import Defaults, defaults_in, read_all_defaults
from ...sinks.database import Connection
from .launch import launch_warnings

_FALLBACK = "the fallback in your code"


@dataclass(frozen=True)
class Served:
    defaults: Defaults
    running: dict[str, Experiment]


async def read_served(db: Connection, agents: Agents) -> Served:
    """Nobody else changes it before the transaction ends."""
    await begin_change(db)
    running = agents.own(await list_experiments(db, running=True))
    return Served(await read_all_defaults(db), {each.id: each for each in running})


def of_change(before: Served, after: Served, first_is_meant: bool = False) -> list[str]:
    """With `first_is_meant`, nothing is said of a default that replaces none."""
    said = list(_of_defaults(before.defaults, after.defaults, first_is_meant))
    for id, new in after.running.items():
        old = before.running[id]
        warnings = [each for each in launch_warnings(new) if each not in launch_warnings(old)]
        said += [f"{each}." for each in warnings] + of_variants(old, new)
        said += [
            f"{each.label} gets {named(each.prompts.get(agent)) or _FALLBACK}, as at the launch,"
            f" and not today's default of {agent}, {named(prompt) or _FALLBACK}."
            for each in new.variants[len(old.variants) :]
            for agent, prompt in new.later_defaults.items()
            if agent not in each.sets
        ]
    return said


def of_variants(old: Experiment, new: Experiment) -> list[str]:
    """Variants that never differed here may differ in the team's own code."""
    return [
        f"{first} and {second} get the same prompts and params, so comparing them is an A/A test."
        for first, second in _alike(new)
        if (first, second) not in _alike(old)
    ]


def of_shipping(
    experiment: Experiment, results: Results | None, variant: StoredVariant
) -> list[str]:
    label, said = variant.label, []
    decisions = {each.label: each.decision for each in results.variants} if results else {}
    keeps_control = results and results.verdict.decision in ("keep_control", "roll_back")
    if decisions.get(label) == "roll_back":
        said.append(f"{label} does harm: the verdict is to roll it back.")
    elif not (keeps_control if variant is experiment.control else decisions.get(label) == "ship"):
        said.append(f"The verdict does not say to ship {label}.")
    if later := experiment.replaced_by(variant):
        said.append(f"Shipping {label} would replace {later}.")
    return said


def _of_defaults(before: Defaults, after: Defaults, first_is_meant: bool) -> Iterator[str]:
    rows = {(agent, row) for each in (before, after) for row in each for agent in each[row]}
    for agent, row in sorted(rows):
        old_own, new_own = (each.get(row, {}).get(agent, Resolution()) for each in (before, after))
        old, new = (defaults_in(each, row).get(agent, Resolution()) for each in (before, after))
        if not row:
            old, new = old_own, new_own
        replaced = old.prompt if row == PRODUCTION else old_own.prompt
        if old_own == new_own or old == new or (first_is_meant and not replaced):
            continue
        whom = f"Users of {agent}{f' in {row}' if row else ''} outside experiments"
        if old.prompt != new.prompt:
            yield (
                f"{whom} get {named(new.prompt) or _FALLBACK} at once, in place of"
                f" {f'the live default, {named(old.prompt)}' if old.prompt else _FALLBACK}."
            )
        if old.params != new.params:
            params = ", ".join(f"{key} {value}" for key, value in new.params.items())
            yield f"{whom} get these params at once: {params or 'none'}."


def _alike(experiment: Experiment) -> list[tuple[str, str]]:
    def given(variant: StoredVariant) -> object:
        defaults = (experiment.defaults.get(agent, Resolution()) for agent in experiment.agents)
        return variant.prompts, [each.params | variant.params for each in defaults]

    kept = (each for each in experiment.variants if not each.deleted)
    return [(a.label, b.label) for a, b in combinations(kept, 2) if given(a) == given(b)]
