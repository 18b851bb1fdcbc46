"""What may change in a running experiment: its weights, its variants, and its end."""

from collections.abc import Mapping, Sequence

from ...schemas.config.experiments import (
    MAX_VARIANTS,
    Experiment,
    StoredVariant,
    VariantSpec,
)
from ...schemas.config.prompts import named
from ...schemas.config.served import Resolution
from ...schemas.errors import Conflict, NotFound, Refusal
from ...schemas.results.verdicts import VariantResult
from ...sinks.analysis import verdicts
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import (
    begin_change,
    read_clock,
    read_experiment,
    write_experiment,
)
from ...sinks.config.prompts import read_defaults, read_template
from ...sinks.database import Connection
from ...sinks.events.scope import forget_outside_assignments
from .defaults import follow_defaults, hand_out, home_of
from .launch import pin_variant
from .neighbours import refuse_clashes, tell_neighbours
from .prompts import twin_of


async def get_experiment(db: Connection, id: str) -> Experiment:
    experiment = await read_experiment(db, id)
    if experiment is None:
        raise NotFound(f"there is no experiment {id}")
    return experiment


def get_variant(experiment: Experiment, name: str) -> StoredVariant:
    """By its label, or by its id."""
    for variant in experiment.variants:
        if name in (variant.label, f"{experiment.id}/{variant.label}"):
            return variant
    labels = ", ".join(variant.label for variant in experiment.variants)
    raise NotFound(f"{experiment.id} has no variant {name}; it has {labels}")


async def reweigh(
    db: Connection,
    actor: str,
    id: str,
    weights: Mapping[str, float],
    added: Sequence[VariantSpec] = (),
    base_epoch: int | None = None,
) -> Experiment:
    """Sets weights and adds variants, in one new epoch. A weight of 0 keeps a variant's users."""
    experiment = await begin_running(db, id)
    before = experiment.epochs[-1]
    # Another experiment or a default may have begun an epoch, with the same weights.
    edited = [epoch.weights for epoch in experiment.epochs if epoch.number == base_epoch]
    if base_epoch is not None and edited != [before.weights]:
        now = ", ".join(f"{label} {weight:g}" for label, weight in before.weights.items())
        raise Conflict(
            f"base_epoch: the weights were changed while you were editing; they are now {now}"
        )
    for spec in added:
        if twin := twin_of(spec.label, (variant.label for variant in experiment.variants)):
            raise Conflict(f"label: {id} already has a variant {twin}")
        experiment.variants.append(await pin_variant(db, experiment.agents, spec))
        experiment.variants = experiment.variants_over(experiment)
        for agent, prompt in experiment.variants[-1].prompts.items():
            if not await read_template(db, agent, prompt.name):
                raise Refusal(
                    f"prompts: name one for {agent}, since the default of the launch,"
                    f" {prompt.name}, has been deleted"
                )
        await log_change(db, actor, "add_variant", f"{id}/{spec.label}")
    if len(experiment.variants) > MAX_VARIANTS:
        raise Refusal(f"an experiment has at most {MAX_VARIANTS} variants")
    if added:
        await refuse_clashes(db, experiment)
    for name, weight in weights.items():
        variant = get_variant(experiment, name)
        if variant.disabled and weight:
            raise Conflict(f"{id}/{variant.label} is disabled, and stays so; add a new variant")
        variant.weight = weight
    if not any(variant.weight for variant in experiment.variants):
        raise Refusal("weight: the variants' weights must not all be 0")
    if await _follow_weights(db, experiment):
        after = experiment.epochs[-1].weights
        await log_change(
            db, actor, "set_weights", id, weights=after, before=before.weights, after=after
        )
    await write_experiment(db, experiment)
    return experiment


async def disable_variant(
    db: Connection,
    actor: str,
    id: str,
    label: str,
    *,
    harm: VariantResult | None = None,
    delete: bool = False,
) -> Experiment:
    """Its users get the control's prompt at once, outside the experiment. Its runs stay."""
    experiment = await begin_running(db, id)
    variant = get_variant(experiment, label)
    if variant is experiment.control:
        raise Conflict("variant: the control cannot be disabled; ship a variant, or end it all")
    if variant.disabled and (variant.deleted or not delete):
        return experiment
    if not variant.disabled and (harm := harm or await _advised_rollback(db, id, variant.label)):
        variant.rollback_reason, variant.rollback_evidence = harm.reason, harm.evidence
        variant.passed_limits = [each.metric for each in harm.guardrails if each.limit_passed]
    variant.disabled, variant.weight, variant.deleted = True, 0, delete
    if not any(each.weight for each in experiment.variants):
        experiment.control.weight = 100
    if not await _follow_weights(db, experiment):
        await tell_neighbours(db, experiment)
    await write_experiment(db, experiment)
    action = "roll_back" if harm else "delete_variant" if delete else "disable_variant"
    reason = {"reason": harm.reason} if harm else {}
    await log_change(db, actor, action, f"{id}/{variant.label}", **reason)
    return experiment


async def ship(
    db: Connection, actor: str, id: str, label: str, *, replace: bool = False
) -> Experiment:
    """Ends the experiment, and gives its environments the versions and params that it sets."""
    experiment = await begin_running(db, id)
    variant = get_variant(experiment, label)
    if variant.disabled:
        raise Conflict(f"variant: {id}/{variant.label} is disabled, and cannot be shipped")
    if (later := experiment.replaced_by(variant)) and not replace:
        raise Conflict(
            f"replace: shipping {variant.label} would replace {later}. To keep that, end the"
            " experiment; to ship anyway, choose to replace it (--replace)"
        )
    home = home_of(experiment.served_in)
    defaults = await read_defaults(db, home)
    for agent in experiment.agents:
        prompt = variant.prompts[agent] if agent in variant.sets else None
        if prompt or variant.params:
            await hand_out(db, agent, experiment.served_in, prompt, variant.params)
    await _finish(db, experiment, variant.label)
    await follow_defaults(db)
    before, after = (
        named(each.get(experiment.agent, Resolution()).prompt)
        for each in (defaults, await read_defaults(db, home))
    )
    await log_change(db, actor, "ship", f"{id}/{variant.label}", before=before, after=after)
    return experiment


async def end(db: Connection, actor: str, id: str) -> Experiment:
    """Everyone goes back to the default prompts."""
    experiment = await begin_running(db, id)
    await _finish(db, experiment, None)
    await log_change(db, actor, "end_experiment", id)
    return experiment


async def set_auto_rollback(db: Connection, actor: str, id: str, choice: bool | None) -> Experiment:
    experiment = await begin_running(db, id)
    before, experiment.auto_rollback = experiment.auto_rollback, choice
    if before != choice:
        await write_experiment(db, experiment)
        await log_change(
            db, actor, "set_auto_rollback", id, enabled=choice, before=before, after=choice
        )
    return experiment


async def pin_judge_model(db: Connection, id: str, model: str) -> Experiment:
    """For an experiment launched where no judge model was known. The first to call wins."""
    await begin_change(db)
    experiment = await get_experiment(db, id)
    if unpinned := [pin for pin in experiment.judges.values() if pin.model is None]:
        for pin in unpinned:
            pin.model = model
        await write_experiment(db, experiment)
        await log_change(db, "judge", "pin_judge_model", id, model=model)
    return experiment


async def begin_running(db: Connection, id: str) -> Experiment:
    await begin_change(db)
    experiment = await get_experiment(db, id)
    if experiment.status != "running":
        raise Conflict(f"the experiment {id} has ended")
    return experiment


async def _finish(db: Connection, experiment: Experiment, shipped: str | None) -> None:
    experiment.status = "shipped" if shipped else "ended"
    experiment.shipped, experiment.ended_at = shipped, await read_clock(db)
    await write_experiment(db, experiment)
    await forget_outside_assignments(db, experiment.id)
    await tell_neighbours(db, experiment)


async def _advised_rollback(db: Connection, id: str, label: str) -> VariantResult | None:
    """A person who follows the verdict's advice applies a rollback, which is as final as ours."""
    stored = await verdicts.stored(db, id)
    for each in stored.results.variants if stored else ():
        if each.label == label and each.decision == "roll_back":
            return each
    return None


async def _follow_weights(db: Connection, experiment: Experiment) -> bool:
    """Starts an epoch if they have changed."""
    if {each.label: each.weight for each in experiment.variants} == experiment.epochs[-1].weights:
        return False
    experiment.start_epoch(await read_clock(db))
    await tell_neighbours(db, experiment)
    return True
