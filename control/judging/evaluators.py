"""Checks and plug-ins in the configuration: saving them, and pinning them at a launch."""

import asyncio
from collections.abc import Iterable

from ...judges.evaluators.checks import compile_check
from ...judges.evaluators.plugins import describe, installed_plugins, pin_plugin
from ...schemas.config.evaluators import CheckSpec, EvaluatorPin, rubric_pin_of
from ...schemas.config.plans import Plan
from ...schemas.config.policies import JudgingPolicy
from ...schemas.errors import Conflict, Refusal
from ...schemas.metrics import CHECK, PLUGIN, is_check_or_plugin
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import begin_change, read_own_metrics, read_snapshot
from ...sinks.database import Connection
from ...sinks.judgments import checks


async def save_checks(db: Connection, actor: str, specs: Iterable[CheckSpec]) -> None:
    stored = await checks.read_checks(db)
    for spec in specs:
        if stored.get(spec.metric) != spec:
            compile_check(spec)
            await checks.write_check(db, spec)
            await log_change(db, actor, "save_check", spec.name, version=spec.version)


async def vet_evaluators(db: Connection) -> list[str]:
    """After a change to checks, policies or metrics. Returns warnings."""
    policies = (await read_snapshot(db)).policies.values()
    named = [(each.agent, name) for each in policies for name in each.evaluators]
    for agent, name in named:
        await claim_name(db, agent, name)
    plugins = {name for _, name in named if name.startswith(PLUGIN)}
    for name in sorted(plugins):
        found = await asyncio.to_thread(describe, name)
        if not found.fault and await checks.note_subject(db, name, found.of_conversations):
            await begin_change(db)
    return [
        f"no package on this server offers {name}; a judge without it skips its judgments"
        for name in sorted(plugins and plugins - set(installed_plugins()))
    ]


async def claim_name(db: Connection, agent: str, name: str) -> None:
    """A team's own metric may have a check's or a plug-in's name, and the two must never mix."""
    if not is_check_or_plugin(name):
        return
    if name.startswith(CHECK) and name not in await checks.read_checks(db):
        raise Refusal(f"{agent} is to be judged by {name}, but no entry under `checks` defines it")
    if name in await read_own_metrics(db) or await checks.is_reported_by(db, agent, name):
        raise Conflict(
            f"{name} would be both an evaluator of {agent} and a metric of your own:"
            " give one of them another name"
        )
    await checks.note_own_evaluator(db, agent, name)


async def pin_evaluators(
    db: Connection, id: str, plan: Plan, policies: Iterable[JudgingPolicy | None]
) -> dict[str, EvaluatorPin]:
    """The rubric evaluator, and each check and plug-in of the plan or of the agents' policies."""
    own, defined = await read_own_metrics(db), await checks.read_checks(db)
    deciding = {plan.primary, *(each.metric for each in plan.guardrails)} - own.keys()
    judged = {name for policy in policies if policy for name in policy.evaluators}
    pins = {"rubric": rubric_pin_of(await checks.versions_used(db, id, "rubric"))}
    for name in sorted(filter(is_check_or_plugin, deciding | judged)):
        if name in defined:
            pins[name] = EvaluatorPin.of(defined[name])
        elif name.startswith(PLUGIN) and (name in deciding or name in installed_plugins()):
            pins[name] = await asyncio.to_thread(pin_plugin, name)
        else:
            continue
        if await checks.versions_used(db, id, name) - {pins[name].version}:
            raise Conflict(
                f"id: turns of {id} were already scored by another version of {name}, and the"
                " scores would mix; launch it with that version, or under a new id"
            )
    return pins


async def own_evaluators(db: Connection) -> list[str]:
    """The checks and plug-ins that a plan can name."""
    return [*await checks.read_checks(db), *installed_plugins()]
