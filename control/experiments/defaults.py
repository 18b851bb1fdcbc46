"""What a change of an agent's default prompt does to its running experiment."""

from ...schemas.config.experiments import Experiment
from ...schemas.config.served import Resolution
from ...sinks.config.configuration import list_experiments, read_clock, write_experiment
from ...sinks.config.prompts import read_defaults
from ...sinks.database import Connection


async def follow_defaults(db: Connection) -> None:
    """Call it in the change that writes a default."""
    today = await read_defaults(db)
    for before in await list_experiments(db, running=True):
        experiment = before.model_copy(deep=True)
        for agent in experiment.agents:
            _follow(experiment, agent, today.get(agent, Resolution()))
        if experiment.defaults != before.defaults:
            experiment.start_epoch(await read_clock(db))
        if experiment != before:
            await write_experiment(db, experiment)


def _follow(experiment: Experiment, agent: str, default: Resolution) -> None:
    experiment.later_defaults.pop(agent, None)
    if default.prompt == experiment.defaults.get(agent, Resolution()).prompt:
        return
    if any(agent in variant.sets for variant in experiment.variants):
        # The prompt is what is being compared, and a control that changed would spoil that.
        experiment.later_defaults[agent] = default.prompt
        return
    experiment.defaults[agent] = default
    for variant in experiment.variants:
        if default.prompt:
            variant.prompts[agent] = default.prompt
        else:
            del variant.prompts[agent]
