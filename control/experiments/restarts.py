"""Running an experiment's plan again, after a fix or a false rollback."""

from pydantic import ValidationError

from ...schemas.config.experiments import Experiment, ExperimentSpec
from ...schemas.errors import Refusal, explain
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import begin_change, last_applied
from ...sinks.database import Connection
from .changes import end, get_experiment
from .launch import launch


async def restart(
    db: Connection, actor: str, id: str, new_id: str, judge_model: str | None
) -> Experiment:
    """Ends it if it runs, and returns the new one. The new id is the seed, so all draw afresh."""
    await begin_change(db)
    old = await get_experiment(db, id)
    applied = await last_applied(db, "experiments", id) or {}
    weights = _weights_before_disabling(old)
    variants = [
        {
            "label": each.label,
            "weight": weights.get(each.label, each.weight),
            "prompts": {agent: each.prompts[agent].name for agent in each.sets},
            "params": each.params,
        }
        for each in old.variants
        if not each.deleted
    ]
    first = old.exposures[0].exposure if old.exposures else 100
    try:
        spec = ExperimentSpec.model_validate(
            old.plan.model_dump(exclude={"seed", "starts_at"})
            | old.model_dump(include={"agent", "audience", "ramp", "auto_ship"})
            # A false that nobody wrote was an earlier release's default.
            | {"auto_rollback": old.auto_rollback or applied.get("auto_rollback")}
            | {"require_audits": old.plan.require_audits or applied.get("require_audits")}
            | {"id": new_id, "variants": variants}
            | {"exposure": None if old.ramp or first == 100 else first}
        )
    except ValidationError as error:
        raise Refusal(explain(error.errors(include_input=False))) from None
    if old.status == "running":
        await end(db, actor, id)
    await log_change(db, actor, "restart_experiment", id, before=id, after=new_id)
    return await launch(db, actor, spec, judge_model)


def _weights_before_disabling(experiment: Experiment) -> dict[str, float]:
    disabled = [each.label for each in experiment.variants if each.disabled and not each.deleted]
    for epoch in reversed(experiment.epochs):
        if all(epoch.weights.get(label) for label in disabled):
            return epoch.weights
    # They never had a weight at the same time.
    return {
        label: weight
        for epoch in reversed(experiment.epochs)
        for label, weight in epoch.weights.items()
    }
