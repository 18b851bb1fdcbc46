"""Writing an agent's defaults, and what that does to its running experiments."""

from collections.abc import Sequence

from pydantic import JsonValue

from ...policy.environments import PRODUCTION, canonical, counts_in
from ...schemas.config.experiments import Experiment
from ...schemas.config.served import PromptVersion, Resolution
from ...sinks.config.configuration import list_experiments, write_experiment
from ...sinks.config.prompts import defaults_in, read_all_defaults, write_default
from ...sinks.database import Connection
from .neighbours import begin_epoch


def home_of(environments: Sequence[str] | None) -> str:
    """Of an experiment's environments, the one whose defaults it starts from."""
    return environments[0] if environments and not counts_in(environments, None) else PRODUCTION


async def hand_out(
    db: Connection,
    agent: str,
    environments: Sequence[str] | None,
    prompt: PromptVersion | None,
    params: dict[str, JsonValue],
) -> None:
    """Lays these over what the environments serve. Those that follow production go on doing so."""
    stored = {
        name: each[agent] for name, each in (await read_all_defaults(db)).items() if agent in each
    }
    names = set(map(canonical, environments or [PRODUCTION]))
    if PRODUCTION in names and PRODUCTION not in stored:
        names = {""} | (names & stored.keys())
    for name in sorted(names):
        before = stored.get(name, Resolution())
        await write_default(db, agent, name, prompt or before.prompt, before.params | params)


async def follow_defaults(db: Connection) -> None:
    """Call it in the change that writes a default."""
    defaults = await read_all_defaults(db)
    for before in await list_experiments(db, running=True):
        experiment = before.model_copy(deep=True)
        today = defaults_in(defaults, home_of(experiment.served_in))
        for agent in experiment.agents:
            _follow_prompt(experiment, agent, today.get(agent, Resolution()).prompt)
            _follow_params(experiment, agent, today.get(agent, Resolution()).params)
        if experiment.defaults != before.defaults:
            await begin_epoch(db, experiment)
        if experiment != before:
            await write_experiment(db, experiment)


def _follow_prompt(experiment: Experiment, agent: str, prompt: PromptVersion | None) -> None:
    experiment.later_defaults.pop(agent, None)
    if prompt == experiment.defaults.get(agent, Resolution()).prompt:
        return
    if agent in experiment.prompts_set:
        # The prompt is what is being compared, and a control that changed would spoil that.
        experiment.later_defaults[agent] = prompt
        return
    experiment.defaults.setdefault(agent, Resolution()).prompt = prompt
    for variant in experiment.variants:
        if prompt:
            variant.prompts[agent] = prompt
        else:
            del variant.prompts[agent]


def _follow_params(experiment: Experiment, agent: str, params: dict[str, JsonValue]) -> None:
    pinned, compared = experiment.defaults.get(agent, Resolution()).params, experiment.params_set
    experiment.later_params.pop(agent, None)
    if later := sorted(key for key in compared if params.get(key) != pinned.get(key)):
        experiment.later_params[agent] = later
    followed = {key: value for key, value in params.items() if key not in compared}
    followed |= {key: value for key, value in pinned.items() if key in compared}
    if followed != pinned:
        experiment.defaults.setdefault(agent, Resolution()).params = followed
