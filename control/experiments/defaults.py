"""Writing an agent's defaults, and what that does to its running experiments."""

from collections.abc import Sequence

from pydantic import JsonValue

from ...policy.environments import PRODUCTION, canonical
from ...schemas.config.experiments import Baseline, Experiment
from ...schemas.config.served import PromptVersion, Resolution
from ...sinks.config.configuration import list_experiments, write_experiment
from ...sinks.config.prompts import Defaults, defaults_in, read_all_defaults, write_default
from ...sinks.database import Connection
from .neighbours import begin_epoch


def home_of(environments: Sequence[str] | None) -> str:
    """Of an experiment's environments, the one whose defaults it is shown with."""
    names = _names(environments)
    return PRODUCTION if PRODUCTION in names else names[0]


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
    names = set(_names(environments))
    if PRODUCTION in names and PRODUCTION not in stored:
        names = {""} | (names & stored.keys())
    for name in sorted(names):
        before = stored.get(name, Resolution())
        await write_default(db, agent, name, prompt or before.prompt, before.params | params)


async def follow_defaults(db: Connection) -> None:
    """Call it in the change that writes a default."""
    today = await read_all_defaults(db)
    for before in await list_experiments(db, running=True):
        experiment = before.model_copy(deep=True)
        set_baselines(experiment, today, pins_of(before))
        if pins_of(experiment) != pins_of(before):
            await begin_epoch(db, experiment)
        if experiment != before:
            await write_experiment(db, experiment)


def pins_of(experiment: Experiment) -> Defaults:
    """The defaults that it serves in each of its environments."""
    return {name: experiment.baseline_in(name).defaults for name in _names(experiment.served_in)}


def set_baselines(experiment: Experiment, today: Defaults, pins: Defaults) -> None:
    """An environment that has no pins yet starts from its own defaults of today."""
    baselines = {}
    for name in _names(experiment.served_in):
        own = defaults_in(today, name)
        baselines[name] = _baseline(experiment, own, pins.get(name, own))
    home = baselines[home_of(experiment.served_in)]
    for field, value in home:
        setattr(experiment, field, value)
    experiment.elsewhere = {name: each for name, each in baselines.items() if each != home}
    experiment.variants = experiment.variants_over(home)


def _baseline(
    experiment: Experiment, today: dict[str, Resolution], pinned: dict[str, Resolution]
) -> Baseline:
    """What is being compared stays as pinned, since a control that changed would spoil that."""
    baseline, compared = Baseline(), experiment.params_set
    for agent in experiment.agents:
        now, then = today.get(agent, Resolution()), pinned.get(agent, Resolution())
        prompt = then.prompt if agent in experiment.prompts_set else now.prompt
        params = {key: value for key, value in now.params.items() if key not in compared}
        params |= {key: value for key, value in then.params.items() if key in compared}
        if prompt or params or agent in pinned:
            baseline.defaults[agent] = Resolution(prompt=prompt, params=params)
        if prompt != now.prompt:
            baseline.later_defaults[agent] = now.prompt
        if later := sorted(key for key in compared if now.params.get(key) != params.get(key)):
            baseline.later_params[agent] = later
    return baseline


def _names(environments: Sequence[str] | None) -> list[str]:
    return [canonical(name) for name in environments or [PRODUCTION]]
