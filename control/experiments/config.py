"""Applies a configuration file: only what it has changed since it was last applied.

So applying it again undoes nothing that was done meanwhile through the API or by a rollback.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from pydantic import BaseModel

from ...policy.environments import PRODUCTION
from ...schemas.config.experiments import Experiment, ExperimentSpec, StoredVariant, VariantSpec
from ...schemas.config.file import ConfigFile
from ...schemas.config.plans import Plan
from ...schemas.config.prompts import PromptSpec
from ...schemas.config.strict import refuse_repeats
from ...schemas.errors import Conflict, Refusal
from ...schemas.metrics import family, is_judged
from ...sinks.config import configuration
from ...sinks.config.audit_log import log_change, own_changes
from ...sinks.config.prompts import read_all_defaults, read_template
from ...sinks.database import Connection
from ...sinks.kafka.outbox import record_id
from ..admin.people import apply_access
from ..judging.evaluators import save_checks, vet_evaluators
from ..judging.rubrics import save_rubric
from ..monitors.entries import save_monitor
from . import rollouts
from .changes import get_experiment, get_variant, reweigh, set_auto_rollback
from .launch import launch, launch_warnings, unreached
from .prompts import rows_named, save_template, set_default
from .scopes import widen

Entry = TypeVar("Entry", bound=BaseModel)

# Pinned keys that may be written otherwise, as long as they mean the same or take more traffic in.
_NOT_AS_WRITTEN = ("require_audits", "environment", "starts_at")


class Applied(BaseModel):
    changes: list[str]
    warnings: list[str]
    # What a day of judging should cost, after a change.
    costs: list[str] = []


async def apply_config(
    db: Connection, actor: str, config: ConfigFile, judge_model: str | None
) -> Applied:
    """All of it or, after a refusal and the caller's rollback, none."""
    await configuration.begin_change(db)
    logged_before = len(await own_changes(db))
    warnings, unreached_before = [], await _unreached(db)
    _refuse_rival_defaults(config.prompts)
    for prompt in config.prompts:
        last = await _swap(db, "prompts", f"{prompt.agent}/{prompt.name}", prompt)
        if last != prompt:
            await _apply_prompt(db, actor, prompt, last)
    for rubric in config.rubrics:
        if await _swap(db, "rubrics", rubric.id, rubric) != rubric:
            await save_rubric(db, actor, rubric)
    await save_checks(db, actor, config.checks)
    await apply_access(db, actor, config.access)
    for policy in config.judging:
        if (last := await _swap(db, "judging", policy.agent, policy)) != policy:
            shown = _changed(last, policy, "agent", "target_url")
            await log_change(db, actor, "set_judging", policy.agent, **shown)
    for metric in config.metrics:
        if (last := await _swap(db, "metrics", metric.name, metric)) != metric:
            shown = _changed(last, metric, "name")
            await log_change(db, actor, "declare_metric", metric.name, **shown)
    for monitor in config.monitors:
        name = record_id(monitor.agent, monitor.metric)
        if await _swap(db, "monitors", name, monitor) != monitor:
            warnings += await save_monitor(db, actor, monitor)
    for price in config.prices:
        if (last := await _swap(db, "prices", price.model.lower(), price)) != price:
            await log_change(db, actor, "set_price", price.model, **_changed(last, price, "model"))
    warnings += await vet_evaluators(db)
    for index, spec in enumerate(config.experiments):
        with _blaming(f"experiments[{index}] ({spec.id})"):
            last = await _swap(db, "experiments", spec.id, spec)
            if last is None:
                warnings += launch_warnings(await launch(db, actor, spec, judge_model))
            elif last != spec:
                warnings += await _amend(db, actor, spec, last)
    warnings += [each for each in await _unreached(db) if each not in unreached_before]
    logged = (await own_changes(db))[logged_before:]
    return Applied(
        changes=[f"{each['action'].replace('_', ' ')} {each['subject']}" for each in logged],
        warnings=[*dict.fromkeys(warnings), *await _never_scored(db, config)],
    )


def _changed(last: Entry | None, entry: Entry, *untold: str) -> dict[str, object]:
    """For the audit log: a new entry whole, or the keys that changed with their earlier values."""
    now = entry.model_dump(mode="json", exclude=set(untold))
    if last is None:
        return {key: value for key, value in now.items() if value is not None}
    earlier = last.model_dump(mode="json")
    keys = [key for key in now if now[key] != earlier[key]]
    sides = {"before": earlier, "after": now} if keys else {}
    return {
        side: {key.replace("_", " "): each[key] for key in keys} for side, each in sides.items()
    }


def _refuse_rival_defaults(prompts: list[PromptSpec]) -> None:
    named = (f"{each.agent} in {row}" for each in prompts for row in rows_named(each) if row)
    try:
        refuse_repeats("default prompt of", named)
    except ValueError as error:
        raise Refusal(f"prompts: {error}") from None


async def _unreached(db: Connection) -> list[str]:
    running = await configuration.list_experiments(db, running=True)
    return [warning for each in running for warning in unreached(each)]


async def _swap(db: Connection, section: str, name: str, entry: Entry) -> Entry | None:
    """Notes the entry, and returns it as it was last applied."""
    last = await configuration.last_applied(db, section, name)
    await configuration.note_applied(db, section, name, entry)
    return last and type(entry).model_validate(last, extra="ignore")


async def _apply_prompt(
    db: Connection, actor: str, spec: PromptSpec, last: PromptSpec | None
) -> None:
    stored, rows = await read_template(db, spec.agent, spec.name), rows_named(spec)
    fields, dropped = spec.model_dump(), set[str]()
    if stored and last:
        dropped = rows_named(last) - rows
        is_edited = not spec.says_the_same_as(last)
        if not is_edited:
            fields |= stored.model_dump(include={"content", "messages"})
        # A default that was changed meanwhile stays so.
        rows -= rows_named(last) - (stored.defaults.keys() if is_edited else set())
        # First, or production would get an edit that is no longer meant for it.
        for row in dropped & {"", PRODUCTION}:
            await set_default(db, actor, spec.agent, spec.name, None, row)
    elif stored:
        rows = {row for row in rows if not await _serves_what_was_shipped(db, spec.agent, row)}
    fields |= {"default": "" in rows, "default_in": sorted(rows - {""})}
    await save_template(db, actor, PromptSpec.model_validate(fields))
    for row in sorted(dropped):
        await set_default(db, actor, spec.agent, spec.name, None, row)


async def _serves_what_was_shipped(db: Connection, agent: str, row: str) -> bool:
    served = (await read_all_defaults(db)).get(row, {}).get(agent)
    if served is None or served.prompt is None:
        return False
    return any(
        get_variant(each, each.shipped).prompts.get(agent) == served.prompt
        for each in await configuration.list_experiments(db)
        if each.shipped
    )


async def _amend(
    db: Connection, actor: str, spec: ExperimentSpec, last: ExperimentSpec
) -> list[str]:
    experiment = await configuration.read_experiment(db, spec.id)
    assert experiment
    if experiment.status != "running":
        return [f"{spec.id} has ended, so its changes were not applied"]
    before = {variant.label: variant for variant in last.variants}
    keys = [key for key in ("agent", "audience", *Plan.model_fields) if key not in _NOT_AS_WRITTEN]
    pinned = [key for key in keys if getattr(spec, key) != getattr(last, key)]
    audits = bool(experiment.model_judged) if spec.require_audits is None else spec.require_audits
    if spec.require_audits != last.require_audits and audits != experiment.requires_audits:
        pinned.append("require_audits")
    stored = {variant.label: variant for variant in experiment.variants}
    pinned += [
        f"the prompts and params of the variant {variant.label}"
        for variant in spec.variants
        if variant.label in stored and not _is_as_pinned(variant, stored[variant.label], experiment)
    ]
    if spec.variants[0].label != experiment.control.label:
        pinned.append("the control (the first variant)")
    if pinned:
        raise Conflict(f"launch pinned {pinned[0]}; end the experiment and start one with a new id")

    await widen(db, actor, spec.id, spec, last)
    changed = [variant for variant in spec.variants if variant != before.get(variant.label)]
    added = [variant for variant in changed if variant.label not in stored]
    known = [variant for variant in changed if variant.label in stored]
    weights = {each.label: each.weight for each in known if not stored[each.label].disabled}
    await reweigh(db, actor, spec.id, weights, added)
    if spec.auto_rollback != last.auto_rollback:
        await set_auto_rollback(db, actor, spec.id, spec.auto_rollback)
    warnings = await _amend_rollout(db, actor, spec, last)
    left_out = before.keys() - {variant.label for variant in spec.variants}
    return [
        *warnings,
        *launch_warnings(await get_experiment(db, spec.id)),
        *(
            f"{spec.id}/{v.label} is disabled, and stays so"
            for v in known
            if v.label not in weights
        ),
        *(f"{spec.id}/{label} left the file, but is not disabled by that" for label in left_out),
    ]


async def _amend_rollout(
    db: Connection, actor: str, spec: ExperimentSpec, last: ExperimentSpec
) -> list[str]:
    if spec.auto_ship != last.auto_ship:
        await rollouts.set_auto_ship(db, actor, spec.id, spec.auto_ship)
    if spec.ramp != last.ramp:
        ramped = await rollouts.set_ramp(db, actor, spec.id, spec.ramp, spec.exposure is not None)
        if not spec.ramp and spec.exposure is last.exposure is None and ramped.exposure < 100:
            return [f"{spec.id} has no ramp now, and stays at {ramped.exposure:g}%; set `exposure`"]
    if spec.exposure != last.exposure:
        if spec.exposure is None and spec.ramp:
            await rollouts.resume(db, actor, spec.id)
        else:
            await rollouts.set_exposure(db, actor, spec.id, spec.first_exposure)
    return []


def _is_as_pinned(spec: VariantSpec, variant: StoredVariant, experiment: Experiment) -> bool:
    unsaid = {agent: each.prompt.name for agent, each in experiment.defaults.items() if each.prompt}
    names = {agent: prompt.name for agent, prompt in variant.prompts.items()}
    return (unsaid | spec.prompts, spec.params) == (names, variant.params)


async def _never_scored(db: Connection, config: ConfigFile) -> list[str]:
    snapshot = await configuration.read_snapshot(db)
    warnings = []
    for spec in config.experiments:
        policy = snapshot.policies.get(spec.agent or "")
        pins = snapshot.experiments[spec.id].evaluator_pins
        evaluators = policy.evaluators if policy and policy.rate else []
        warnings += [
            f"{spec.id} needs {metric}, but no `judging` entry runs it for {spec.agent}"
            for metric in (spec.primary, *(guardrail.metric for guardrail in spec.guardrails))
            if (is_judged(metric) or metric in pins) and family(metric) not in evaluators
        ]
    return warnings


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise type(refusal)(f"{key}: {refusal}") from None
