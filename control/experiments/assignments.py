"""Answers which prompt a user gets, and moves users between variants."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from ...policy import variants
from ...schemas.config.experiments import Experiment
from ...schemas.config.served import Resolution, ServingConfig, Split
from ...schemas.errors import Conflict, NotFound, Refusal
from ...schemas.events import AssignmentMade
from ...schemas.fields import is_placeholder
from ...schemas.topics import ASSIGNMENTS
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import list_experiments, read_revision
from ...sinks.config.prompts import read_defaults
from ...sinks.database import Connection
from ...sinks.events.assignments import Sticky, read_sticky, store_first_draw, store_overrides
from ...sinks.events.erasure import which_are_erased
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.kafka.outbox import publish
from .changes import get_experiment, get_variant
from .clients import OtherEnvironments


class ServingCache:
    """What is served, read again only when the revision has changed."""

    def __init__(self) -> None:
        self._revision, self._config = 0, ServingConfig()
        self._others = OtherEnvironments()

    async def for_client(
        self, db: Connection, environment: str | None, agent: str | None = None
    ) -> ServingConfig:
        """The configuration of one environment. The results will say if it lacks an experiment."""
        config = await self.get(db)
        await self._others.note(db, config, environment, agent)
        return variants.served_in(config, environment, datetime.now(UTC))

    async def get(self, db: Connection) -> ServingConfig:
        """That of all environments together, which no client may be given."""
        revision = await read_revision(db)
        if revision != self._revision:
            # Experiments first: a ship between the two reads then leaves the split, not a gap.
            splits = [each.split() for each in await running_experiments(db)]
            self._config = ServingConfig(experiments=splits, defaults=await read_defaults(db))
            self._revision = revision
        return self._config


async def running_experiments(db: Connection) -> list[Experiment]:
    return [each for each in await list_experiments(db) if each.status == "running"]


async def resolve(
    db: Connection,
    config: ServingConfig,
    user_id: str,
    agent: str,
    attributes: Mapping[str, str] | None = None,
    environment: str | None = None,
    *,
    enrol: bool = True,
    enrol_in: Collection[str] | None = None,
) -> Resolution:
    """`config` is that of the environment.

    Without `enrol` nothing is stored, and the user enters with their first turn. A new user stays
    outside any experiment that `enrol_in` leaves out.
    """
    split = variants.split_for(config, agent)
    if split is None or is_placeholder(user_id):
        return variants.default_for(config, agent)
    sticky = await _stored(db, split, user_id)
    is_open = split.early or enrol_in is None or split.id in enrol_in
    if sticky is None and not (is_open and variants.admits(split, user_id, attributes or {})):
        return variants.outside(config, agent)
    if sticky is None or sticky.since is None:
        store = enrol and is_open and not split.early
        sticky = await _enter(db, split, user_id, sticky, environment, store=store)
    label, epoch = (sticky.variant_for(agent), sticky.epoch) if sticky else (None, None)
    return variants.resolve(split, agent, label, epoch)


async def move_for_agent(
    db: Connection, actor: str, user_id: str, agent: str, variant_id: str
) -> list[AssignmentMade]:
    experiment = await get_experiment(db, variant_id.partition("/")[0])
    if agent not in experiment.agents:
        raise Conflict(f"agent: {agent} is not in the experiment {experiment.id}")
    alone = agent if len(experiment.agents) > 1 else None
    return [await _move(db, actor, experiment, user_id, variant_id, alone)]


async def move_for_cohort(
    db: Connection, actor: str, user_id: str, label: str
) -> list[AssignmentMade]:
    """In every running experiment that serves the label. A variant's id names just one."""
    moves = [
        await _move(db, actor, experiment, user_id, label, None)
        for experiment in await running_experiments(db)
        if experiment.plan.assignment == "internal"
        for variant in experiment.variants
        if label in (variant.label, f"{experiment.id}/{variant.label}") and not variant.disabled
    ]
    if not moves:
        raise NotFound(f"cohort_label: no running experiment that we assign serves {label}")
    return moves


async def _stored(db: Connection, split: Split, user_id: str) -> Sticky | None:
    member = split.id, user_id
    return (await read_sticky(db, [member])).get(member)


async def _enter(
    db: Connection,
    split: Split,
    user_id: str,
    known: Sticky | None,
    environment: str | None = None,
    *,
    store: bool = True,
) -> Sticky | None:
    """Draws, unless another draw is stored. None for an erased user, of whom nothing may be."""
    await hold_off_erasure(db)
    if await which_are_erased(db, [("user", user_id)]):
        return None
    now = datetime.now(UTC)
    draw = AssignmentMade(
        experiment=split.id,
        user_id=user_id,
        variant=variants.draw(split, user_id),
        epoch=split.epoch,
        environment=environment,
        time=now,
    )
    drawn = Sticky(draw.variant, draw.epoch, now.timestamp(), None)
    if not store:
        return known or drawn
    if await store_first_draw(db, draw):
        await publish(db, ASSIGNMENTS, [(user_id, draw)])
        if known is None:
            return drawn
    return await _stored(db, split, user_id)


async def _move(
    db: Connection, actor: str, experiment: Experiment, user_id: str, name: str, agent: str | None
) -> AssignmentMade:
    variant = get_variant(experiment, name)
    subject = f"{experiment.id}/{variant.label}"
    if experiment.status != "running" or variant.disabled:
        raise Conflict(f"{subject} is no longer served")
    if experiment.plan.assignment == "external":
        raise Conflict(f"{experiment.id} is assigned by your own flag system; move the user there")
    if is_placeholder(user_id):
        raise Refusal(f"user_id: {user_id} names nobody, and is in no experiment")
    split = experiment.split()
    known = await _stored(db, split, user_id)
    if await _enter(db, split, user_id, known) is None:
        raise Conflict("user_id: this user was erased")
    move = AssignmentMade(
        experiment=experiment.id,
        user_id=user_id,
        variant=variant.label,
        epoch=experiment.epochs[-1].number,
        override=True,
        agent=agent,
        time=datetime.now(UTC),
    )
    await store_overrides(db, [move])
    await publish(db, ASSIGNMENTS, [(user_id, move)])
    before = known and known.variant_for(agent or "")
    moved = {"user_id": user_id, "agent": agent, "before": before, "after": variant.label}
    await log_change(db, actor, "move_user", subject, **moved)
    return move
