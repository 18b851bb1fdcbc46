"""Moving a user or a group to another variant, by hand."""

from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from ...policy import variants
from ...policy.stored_users import Place, StoredUser
from ...schemas.config.experiments import Experiment
from ...schemas.errors import Conflict, NotFound, Refusal
from ...schemas.events import AssignmentMade
from ...schemas.fields import is_placeholder
from ...schemas.topics import ASSIGNMENTS
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import list_experiments
from ...sinks.database import Connection, rows
from ...sinks.events.assignments import store_overrides
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.events.stored_users import Entry, Who, enter_user, read_user
from ...sinks.kafka.outbox import publish
from .changes import get_experiment, get_variant


class Whom(NamedTuple):
    """The group, where it is named and is the unit. Otherwise the user."""

    user_id: str | None
    group_id: str | None


async def move_for_agent(
    db: Connection, actor: str, whom: Whom, agent: str, variant_id: str
) -> list[AssignmentMade]:
    experiment = await get_experiment(db, variant_id.partition("/")[0])
    if agent not in experiment.agents:
        raise Conflict(f"agent: {agent} is not in the experiment {experiment.id}")
    alone = agent if len(experiment.agents) > 1 else None
    return [await _move(db, actor, experiment, whom, variant_id, alone)]


async def move_for_cohort(
    db: Connection, actor: str, whom: Whom, label: str
) -> list[AssignmentMade]:
    """In every running experiment that serves the label. A variant's id names just one."""
    moves = [
        await _move(db, actor, experiment, whom, label, None)
        for experiment in await list_experiments(db, running=True)
        if experiment.plan.assignment == "internal"
        and not experiment.plan.shadow
        and (whom.user_id or experiment.plan.unit == "group")
        for variant in experiment.variants
        if label in (variant.label, f"{experiment.id}/{variant.label}") and not variant.disabled
    ]
    if not moves:
        kind = "that we assign" if whom.user_id else "that we assign by group"
        raise NotFound(f"cohort_label: no running experiment {kind} serves {label}")
    return moves


async def _move(
    db: Connection, actor: str, experiment: Experiment, whom: Whom, name: str, agent: str | None
) -> AssignmentMade:
    variant, split = get_variant(experiment, name), experiment.split()
    subject = f"{experiment.id}/{variant.label}"
    if experiment.status != "running" or variant.disabled:
        raise Conflict(f"{subject} is no longer served")
    if split.is_shadow:
        raise Conflict(f"{experiment.id} is a shadow experiment, which serves everyone the control")
    if split.external:
        raise Conflict(f"{experiment.id} is assigned by your own flag system; move the user there")
    group_id = whom.group_id if split.by_group else None
    key, id = ("group_id", group_id) if group_id else ("user_id", whom.user_id)
    if id is None:
        raise Refusal(f"user_id: is required, since {experiment.id} is not drawn by group")
    if is_placeholder(id):
        raise Refusal(f"{key}: {id} names nobody, and is in no experiment")
    await hold_off_erasure(db)
    who = Who(id, None, group_id, [split.id])
    stored = await read_user(db, who)
    if id in stored.erased and not group_id:
        raise Conflict("user_id: this user was erased")
    place = _place(stored, who)
    twin = who._replace(user_id=id.strip(), group_id=group_id and id.strip())
    if not place.variant and twin != who and _place(await read_user(db, twin), twin).variant:
        raise Refusal(f"{key}: differs from {twin.user_id} only by spaces at its ends")
    move = AssignmentMade(
        experiment=split.id,
        # The event needs one. For a group's move it is not read.
        user_id=id,
        group_id=group_id,
        variant=variant.label,
        epoch=split.epoch,
        time=datetime.now(UTC),
    )
    if not (split.by_group or place.drawn):
        draw = move.model_copy(update={"variant": variants.draw(split, id)})
        await enter_user(partial(rows, db), who, stored, Entry([draw]))
    move.override, move.agent, move.time = True, agent, datetime.now(UTC)
    await store_overrides(db, [move], [split.id])
    await publish(db, ASSIGNMENTS, [(id, move)])
    before = place.label_for(agent or "")
    moved = {key: id, "agent": agent, "before": before, "after": variant.label}
    await log_change(db, actor, "move_group" if group_id else "move_user", subject, **moved)
    return move


def _place(stored: StoredUser, who: Who) -> Place:
    ids = [] if who.group_id else stored.ids(who.user_id)
    return stored.place(who.experiments[0], who.user_id, ids, who.group_id)
