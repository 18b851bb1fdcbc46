"""Starting an experiment, which pins all that it will be measured with."""

from dataclasses import replace

from ...policy.templates import missing_variables
from ...schemas.config.experiments import (
    Epoch,
    Experiment,
    ExperimentSpec,
    JudgePin,
    StoredVariant,
    VariantSpec,
)
from ...schemas.config.plans import Plan, needs_a_reaction
from ...schemas.config.prompts import named
from ...schemas.config.rollouts import ExposureChange
from ...schemas.errors import Conflict, NotFound, Refusal
from ...schemas.metrics import CONVERSATION, LIVE_METRICS, Direction
from ...sinks.analysis.measures import read_measures
from ...sinks.analysis.plans import measure_of
from ...sinks.config import configuration
from ...sinks.config.audit_log import log_change
from ...sinks.config.prompts import read_all_defaults
from ...sinks.database import Connection
from ...sinks.events.outcomes import is_an_outcome
from ...sinks.events.scope import apply_scope
from ...sinks.judgments.samples import was_judged_otherwise
from ..judging.evaluators import pin_evaluators
from .defaults import set_baselines
from .horizons import horizon_of
from .neighbours import refuse_clashes
from .prompts import get_template, twin_of


async def launch(
    db: Connection, actor: str, spec: ExperimentSpec, judge_model: str | None
) -> Experiment:
    """`judge_model` is pinned for the agents whose judging entry names none."""
    await configuration.begin_change(db)
    snapshot = await configuration.read_snapshot(db)
    assert spec.agent
    prompted = (agent for variant in spec.variants for agent in variant.prompts)
    agents = list(dict.fromkeys([spec.agent, *prompted]))
    if twin := twin_of(spec.id, snapshot.experiments):
        raise Conflict(f"id: {twin} is taken; experiment ids are never reused")
    judges = {agent: snapshot.judge_for(agent, None) for agent in agents}
    for agent, pin in judges.items():
        pin.model = pin.model or judge_model
        pin.conversation = snapshot.rubric_of(agent, CONVERSATION)
    if await was_judged_otherwise(db, spec.id, spec.agent, judges[spec.agent]):
        raise Conflict(
            f"id: turns of {spec.id} were already judged with another rubric or model, and their"
            " scores would mix; launch it with those, or under a new id"
        )
    pins = await pin_evaluators(db, spec.id, spec, map(snapshot.policies.get, agents))
    own: dict[str, Direction] = dict.fromkeys(pins, "higher")
    own |= await configuration.read_own_metrics(db)
    now = await configuration.read_clock(db)
    experiment = Experiment(
        id=spec.id,
        agent=spec.agent,
        agents=agents,
        plan=plan_of(spec),
        horizon=await horizon_of(db, spec),
        adjusts=spec.adjust and not spec.shadow,
        hypothesis=spec.hypothesis,
        better={
            metric: _direction(metric, own, judges[spec.agent])
            for metric in (spec.primary, *(guardrail.metric for guardrail in spec.guardrails))
        },
        auto_rollback=spec.auto_rollback,
        variants=[await pin_variant(db, agents, variant) for variant in spec.variants],
        epochs=[
            Epoch(number=1, started_at=now, weights={v.label: v.weight for v in spec.variants})
        ],
        judges=judges,
        started_at=now,
        environments=spec.environments,
        counts_from=spec.starts_at or now,
        audience=spec.audience,
        exposures=[ExposureChange(exposure=spec.first_exposure, started_at=now, actor=actor)],
        ramp=spec.ramp,
        ramp_held=bool(spec.ramp) and spec.exposure is not None,
        auto_ship=spec.auto_ship,
        measures=await read_measures(db),
        evaluator_pins=pins,
    )
    set_baselines(experiment, await read_all_defaults(db), pins={})
    experiment.check_auto_ship()
    await _refuse_reactions(db, experiment)
    await refuse_clashes(db, experiment)
    await configuration.write_experiment(db, experiment)
    await apply_scope(db, experiment, replace(snapshot, experiments={spec.id: experiment}))
    await configuration.note_applied(db, "experiments", spec.id, spec)
    await log_change(db, actor, "start_experiment", spec.id, weights=experiment.epochs[0].weights)
    return experiment


def launch_warnings(experiment: Experiment) -> list[str]:
    """What may not be meant, and is allowed."""
    warnings = unreached(experiment)
    for variant in experiment.variants[1:]:
        for agent, prompt in variant.prompts.items():
            control = experiment.control.prompts.get(agent)
            given = dict.fromkeys(missing_variables(control, {}) if control else (), "")
            if not variant.disabled and (extra := missing_variables(prompt, given)):
                names = ", ".join(f"{{{{{name}}}}}" for name in extra)
                warnings.append(
                    f"{experiment.id}/{variant.label} needs {names}, which the control does not;"
                    f" check that {agent} renders its prompt with that"
                )
    if experiment.ramp and experiment.ramp_held:
        warnings.append(
            f"the ramp of {experiment.id} is held at {experiment.exposure:g}%, until `exposure`"
            " is taken out or the ramp is resumed"
        )
    elif experiment.auto_ship and experiment.ramp_held:
        warnings.append(f"auto_ship waits until {experiment.id} is resumed")
    if experiment.auto_ship and experiment.audience:
        warnings.append(
            f"auto_ship gives the winner of {experiment.id} to everyone, also outside its audience"
        )
    return warnings


def unreached(experiment: Experiment) -> list[str]:
    """The new defaults that its users do not get."""
    return [
        f"the default of {agent}{where} is now {named(prompt) or 'unset'}, which does not reach the"
        f" users of {experiment.id}: that compares prompts of {agent}, so it keeps those of its"
        " launch until it ends or is restarted"
        for where, baseline in experiment.baselines.items()
        for agent, prompt in baseline.later_defaults.items()
        if experiment.plan.assignment == "internal"
    ]


def plan_of(spec: ExperimentSpec) -> Plan:
    return Plan(**{name: getattr(spec, name) for name in Plan.model_fields})


async def pin_variant(db: Connection, agents: list[str], spec: VariantSpec) -> StoredVariant:
    """With only the prompts that it names."""
    if others := spec.prompts.keys() - set(agents):
        raise Refusal(f"prompts: {min(others)} was not one of the experiment's agents at launch")
    prompts = {}
    for agent, name in spec.prompts.items():
        try:
            prompts[agent] = (await get_template(db, agent, name)).latest()
        except NotFound as missing:
            raise Refusal(f"prompts of the variant {spec.label}: {missing}") from None
    return StoredVariant(
        label=spec.label,
        weight=spec.weight,
        prompts=prompts,
        sets=list(spec.prompts),
        params=spec.params,
    )


async def _refuse_reactions(db: Connection, experiment: Experiment) -> None:
    """Such a metric is of whole conversations, is counted by user, or comes as outcomes."""
    for metric in experiment.plan.deciding_metrics if experiment.plan.shadow else ():
        is_by_user = measure_of(experiment, metric).counts_everyone
        if is_by_user or experiment.is_of_conversations(metric) or await is_an_outcome(db, metric):
            raise Refusal(needs_a_reaction(metric))


def _direction(metric: str, own: dict[str, Direction], pin: JudgePin) -> Direction:
    rubrics = filter(None, [pin.rubric, pin.conversation])
    criteria: dict[str, Direction] = {name: "higher" for each in rubrics for name in each.metrics}
    known = LIVE_METRICS | criteria | own
    if metric not in known:
        raise Refusal(
            f"the metric {metric} is unknown on live turns: declare it under `metrics`,"
            f" or choose one of {', '.join(known)}"
        )
    return known[metric]
