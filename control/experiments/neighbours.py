"""Running experiments that share an agent in some environment."""

from collections.abc import Iterable, Sequence

from ...policy.environments import overlap
from ...schemas.config.experiments import Experiment
from ...schemas.errors import Conflict
from ...sinks.config.configuration import (
    list_experiments,
    read_clock,
    read_transaction_start,
    write_experiment,
)
from ...sinks.database import Connection


def neighbours(experiment: Experiment, others: Iterable[Experiment]) -> list[Experiment]:
    return [
        other
        for other in others
        if other.status == "running"
        and other.id != experiment.id
        and set(other.agents) & set(experiment.agents)
        and overlap(other.served_in, experiment.served_in)
    ]


def shared_agents(experiments: Sequence[Experiment]) -> dict[str, list[str]]:
    """For each experiment, the ids of those that run beside it."""
    return {
        each.id: [other.id for other in neighbours(each, experiments)]
        if each.status == "running"
        else []
        for each in experiments
    }


async def refuse_clashes(db: Connection, experiment: Experiment) -> None:
    """Two may not set the same thing, nor draw alike."""
    for other in neighbours(experiment, await list_experiments(db, running=True)):
        agent = min(set(other.agents) & set(experiment.agents))
        theirs = f"the running experiment {other.id}"
        if both := experiment.prompts_set & other.prompts_set:
            raise Conflict(f"prompts: the prompt of {min(both)} is set by {theirs}; end that first")
        if both := experiment.params_set & other.params_set:
            raise Conflict(
                f"params: the key {min(both)} of {agent} is set by {theirs}; end that first"
            )
        one, two = experiment.split(), other.split()
        if one.seed == two.seed and not (one.external or two.external):
            raise Conflict(
                f"seed: {one.seed} is also that of {theirs} on {agent}, so the two would split"
                " users alike, and each would measure the other; choose another seed"
            )


async def tell_neighbours(db: Connection, experiment: Experiment) -> None:
    """Call it after changing what an experiment serves, which their users get too."""
    for other in neighbours(experiment, await list_experiments(db, running=True)):
        await begin_epoch(db, other)
        await write_experiment(db, other)


async def begin_epoch(db: Connection, experiment: Experiment) -> None:
    """For a change that is not its own. Several in one transaction begin only one."""
    if experiment.epochs[-1].started_at < await read_transaction_start(db):
        experiment.start_epoch(await read_clock(db))
