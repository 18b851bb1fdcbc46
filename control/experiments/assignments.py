"""Answers which prompt a user gets."""

from datetime import UTC, datetime
from operator import attrgetter

from ...policy import variants
from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.config.experiments import Experiment
from ...schemas.config.questions import Question
from ...schemas.config.served import Draw, Resolution, ServingConfig, Split
from ...schemas.events import AssignmentMade
from ...schemas.fields import is_placeholder
from ...schemas.topics import ASSIGNMENTS
from ...sinks.config.configuration import list_experiments, read_revision
from ...sinks.config.prompts import Defaults, defaults_in, read_all_defaults
from ...sinks.database import Connection, Row
from ...sinks.events.assignments import read_served, store_first_draw
from ...sinks.events.erasure import which_are_erased
from ...sinks.events.links import Link, ids_of, is_linked, store_links
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.kafka.outbox import publish
from .clients import OtherEnvironments


class ServingCache:
    """What is served, read again only when the revision has changed."""

    def __init__(self) -> None:
        self._revision = 0
        self._splits: list[Split] = []
        self._defaults: Defaults = {}
        self._others = OtherEnvironments()

    async def for_client(
        self,
        db: Connection,
        environment: str | None,
        agent: str | None = None,
        *,
        agents: Agents = EVERY_AGENT,
    ) -> ServingConfig:
        """The results of an experiment that it lacks will name the client's environment."""
        config = await self.get(db, environment)
        own = [split for split in self._splits if any(each in agents for each in split.agents)]
        await self._others.note(db, own, environment, agent)
        return config

    async def get(self, db: Connection, environment: str | None) -> ServingConfig:
        revision = await read_revision(db)
        if revision != self._revision:
            # Experiments first: a ship between the two reads then leaves the split, not a gap.
            splits = [each.split() for each in reversed(await running_experiments(db))]
            self._splits, self._defaults = splits, await read_all_defaults(db)
            self._revision = revision
        defaults = defaults_in(self._defaults, environment)
        return variants.served_in(self._splits, defaults, environment, datetime.now(UTC))


async def running_experiments(db: Connection) -> list[Experiment]:
    return [each for each in await list_experiments(db) if each.status == "running"]


async def resolve(
    db: Connection, config: ServingConfig, asked: Question, *, enrol: bool = True
) -> Resolution:
    """`config` is that of the environment.

    Without `enrol` nothing is stored, and the user enters with their first turn.
    """
    if is_placeholder(asked.user_id):
        return variants.merge(config, asked.agent, [])
    splits, link = variants.splits_for(config, asked.agent), await _new_link(db, asked)
    ids = await ids_of(db, asked.user_id) if splits else []
    if link:
        ids.insert(-1, link.guest_id)
    # Rows are written in the order in which a worker writes them, so that the two cannot deadlock.
    draws = {
        split.id: await _draw(db, split, asked, ids, enrol)
        for split in sorted(splits, key=attrgetter("id"))
        if asked.group_id or not split.by_group
    }
    if link and enrol:
        await store_links(db, [link])
    entered = [
        (split, draw.variant, draw.epoch)
        for split in splits
        if (draw := draws.get(split.id)) and draw.outside_at is None
    ]
    answer = variants.merge(config, asked.agent, entered)
    answer.outside, answer.draws = bool(splits) and not entered, draws
    return answer


async def are_erased(db: Connection, *user_ids: str) -> bool:
    """If none is, none will be until the commit."""
    await hold_off_erasure(db)
    return bool(await which_are_erased(db, [("user", id) for id in user_ids]))


async def store_draw(db: Connection, draw: AssignmentMade) -> bool:
    """False if another was stored first."""
    if is_first := await store_first_draw(db, draw):
        await publish(db, ASSIGNMENTS, [(draw.user_id, draw)])
    return is_first


def label_in(served: Row, agent: str) -> str | None:
    return (served["agents"] or {}).get(agent, served["variant"])


async def _new_link(db: Connection, asked: Question) -> Link | None:
    guest_id, user_id = asked.guest_id, asked.user_id
    if not guest_id or await is_linked(db, guest_id) or await are_erased(db, guest_id, user_id):
        return None
    return Link(guest_id, datetime.now(UTC), user_id)


async def _draw(db: Connection, split: Split, asked: Question, ids: list[str], enrol: bool) -> Draw:
    """The user's place, which they are given now if they may enter."""
    group_id = asked.group_id if split.by_group else None
    served = await read_served(db, split.id, asked.user_id, ids, group_id)
    enabled = [variant.label for variant in split.variants if not variant.disabled]
    is_open = asked.enrol_in is None or split.id in asked.enrol_in
    # Moving one person does not bring their group in.
    if not (served and (served["drawn"] or served["group_moved"] or not group_id)):
        # By the person's first id, so that logging in is no second chance to enter.
        point = variants.exposure_point(split, group_id or ids[0])
        may_enter = split.id in asked.served or variants.admits_at(split, point, asked.attributes)
        if not (may_enter and (is_open or split.early)):
            return Draw(outside_at=point)
    if not (served and served["own_since"]):
        entry = _entry(split, asked, ids, served)
        if await are_erased(db, asked.user_id):
            if not (served and served["drawn"] and group_id):
                return Draw(personal=True)
        elif enrol and is_open and not split.early and entry.variant in enabled:
            is_first = await store_draw(db, entry)
            if served or not is_first:
                served = await read_served(db, split.id, asked.user_id, ids, group_id)
        if served is None:
            return Draw(variant=entry.variant, epoch=entry.epoch, since=_seconds(entry.time))
    assert served
    label = label_in(served, asked.agent)
    return Draw(
        variant=label if label in enabled else None,
        epoch=served["epoch"],
        since=_seconds(served["since"]),
        personal=served["user_moved"],
    )


def _entry(split: Split, asked: Question, ids: list[str], served: Row | None) -> AssignmentMade:
    """This id's own row: with the draw of their guest or their group, or else with a new one."""
    group_id = asked.group_id if split.by_group else None
    # On a shared device the guest is another's.
    guest_id = asked.guest_id if asked.guest_id in ids else None
    label, epoch = asked.served.get(split.id), split.epoch
    if served and served["drawn"]:
        label, epoch = served["drawn"], served["epoch"]
    elif not any(each.label == label and not each.disabled for each in split.variants):
        # A guest may have been served their hash, with nothing stored yet.
        label = variants.draw(split, group_id or guest_id or asked.user_id)
    assert label
    return AssignmentMade(
        experiment=split.id,
        user_id=asked.user_id,
        group_id=group_id,
        guest_id=guest_id,
        variant=label,
        epoch=epoch,
        environment=asked.environment,
        time=datetime.now(UTC),
    )


def _seconds(time: datetime | None) -> float | None:
    return time and time.timestamp()
