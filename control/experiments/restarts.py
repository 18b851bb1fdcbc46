"""Running an experiment's plan again, after a fix or a false rollback."""

from pydantic import ValidationError

from ...schemas.config.experiments import Experiment, ExperimentSpec
from ...schemas.errors import Conflict, Refusal, explain
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import begin_change, last_applied
from ...sinks.config.prompts import read_template
from ...sinks.database import Connection
from .changes import end, get_experiment
from .launch import launch


async def restart(
    db: Connection, actor: str, id: str, new_id: str, judge_model: str | None, *, live: bool = False
) -> Experiment:
    """Ends it if it runs, and returns the new one. The new id is the seed, so all draw afresh.

    With `live`, users are served what was a shadow, but no challenger that was stopped.
    """
    await begin_change(db)
    old = await get_experiment(db, id)
    if live:
        await _check_going_live(db, old)
    # Pairs need far fewer users than a live experiment does.
    dropped = {"seed", "starts_at", *(("shadow", "planned_users") if live else ())}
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
        if not (each.deleted or (live and each.disabled))
    ]
    first = old.exposures[0].exposure if old.exposures else 100
    try:
        spec = ExperimentSpec.model_validate(
            old.plan.model_dump(exclude=dropped)
            | old.model_dump(include={"agent", "hypothesis", "audience", "ramp", "auto_ship"})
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
    action = "go_live" if live else "restart_experiment"
    await log_change(db, actor, action, id, before=id, after=new_id)
    return await launch(db, actor, spec, judge_model)


async def _check_going_live(db: Connection, shadow: Experiment) -> None:
    if not shadow.plan.shadow:
        raise Conflict(f"{shadow.id} is no shadow experiment, so its users are served it already")
    if all(each.disabled for each in shadow.variants[1:]):
        raise Conflict(f"every challenger of {shadow.id} was stopped, so none can go live")
    for variant in (each for each in shadow.variants if not each.disabled):
        for agent in variant.sets:
            tried = variant.prompts[agent]
            today = await read_template(db, agent, tried.name)
            if today and today.version != tried.version:
                raise Conflict(
                    f"the prompt {tried.name} of {agent} was edited after the launch, so users"
                    " would get a text that no shadow tried; restart it, or start a live one"
                )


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
