"""Answers which prompt a user gets."""

from dataclasses import replace
from datetime import UTC, datetime
from operator import attrgetter

from ...policy import variants
from ...policy.stored_users import Enrolment, Place, StoredUser
from ...schemas.config.questions import Question
from ...schemas.config.served import Answer, Draw, ServingConfig, Split
from ...schemas.events import AssignmentMade
from ...schemas.fields import is_placeholder
from ...sinks.database import Connection, Database
from ...sinks.events.stored_users import Entry, Who, enter_user, read_user


async def serve(database: Database, config: ServingConfig, asked: Question) -> Answer:
    """Draws for a new user, for good. `config` is that of the environment.

    It first takes the user to be new, and Postgres says if they are not. So one round trip serves
    someone of whom nothing is stored, and also one who needs nothing stored.
    """
    who = _who(config, asked)
    answer, entry = _resolve(config, asked, stored := StoredUser())
    while who and (found := await enter_user(database.at_once, who, stored, entry)):
        answer, entry = _resolve(config, asked, stored := found)
        if not (entry.draws or entry.linked_at):
            break
    return answer


async def preview(db: Connection, config: ServingConfig, asked: Question) -> Answer:
    """As `serve`, but nothing is stored, and the user enters with their first turn."""
    who = _who(config, asked)
    answer, _ = _resolve(config, asked, await read_user(db, who) if who else StoredUser())
    return answer


def _who(config: ServingConfig, asked: Question) -> Who | None:
    """None if nothing that is stored, or is to be, could matter."""
    experiments = [split.id for split in variants.splits_for(config, asked.agent)]
    if is_placeholder(asked.user_id) or not (experiments or asked.guest_id):
        return None
    return Who(asked.user_id, asked.guest_id, asked.group_id, experiments)


def _resolve(config: ServingConfig, asked: Question, stored: StoredUser) -> tuple[Answer, Entry]:
    """The answer, and what must be stored for it to hold."""
    entry, ids = Entry(), stored.ids(asked.user_id)
    if is_placeholder(asked.user_id):
        return variants.merge(config, asked.agent, []), entry
    if asked.guest_id and not (stored.is_guest_linked or stored.erased):
        entry.linked_at = datetime.now(UTC)
        ids.insert(-1, asked.guest_id)
    splits = variants.splits_for(config, asked.agent)
    # Rows are written in the order in which a worker writes them, so that the two cannot deadlock.
    draws = {
        split.id: _draw(split, asked, stored, ids, entry)
        for split in sorted(splits, key=attrgetter("id"))
        if asked.group_id or not split.by_group
    }
    entered = [
        (split, draw.variant, draw.epoch)
        for split in splits
        if (draw := draws.get(split.id)) and draw.outside_at is None
    ]
    answer = variants.serve(
        config, asked.agent, entered, asked.user_id, asked.group_id, asked.attributes
    )
    answer.outside, answer.draws = bool(splits) and not (entered or answer.experiments), draws
    return answer, entry


def _draw(split: Split, asked: Question, stored: StoredUser, ids: list[str], entry: Entry) -> Draw:
    """The user's place. If they enter now, their draw is added to `entry`."""
    group_id = asked.group_id if split.by_group else None
    place = stored.place(split.id, asked.user_id, ids, group_id)
    enabled = [variant.label for variant in split.variants if not variant.disabled]
    is_open = asked.enrol_in is None or split.id in asked.enrol_in
    # Moving one person does not bring their group in.
    if not (place.variant and (place.drawn or place.group_moved or not group_id)):
        # By the person's first id, so that logging in is no second chance to enter.
        point = variants.exposure_point(split, group_id or ids[0])
        may_enter = split.id in asked.served or variants.admits_at(split, point, asked.attributes)
        if not (may_enter and (is_open or split.early)):
            return Draw(outside_at=point)
    if not place.own_since:
        own = _own_draw(split, asked, ids, place)
        if asked.user_id in stored.erased:
            if not (place.drawn and group_id):
                return Draw(personal=True)
        elif is_open and not split.early and own.variant in enabled:
            entry.draws.append(own)
        entered = replace(stored, enrolments=[*stored.enrolments, Enrolment.of(own)])
        place = entered.place(split.id, asked.user_id, ids, group_id)
    label = place.label_for(asked.agent)
    return Draw(
        variant=label if label in enabled else None,
        epoch=place.epoch,
        since=place.since and place.since.timestamp(),
        personal=place.user_moved,
    )


def _own_draw(split: Split, asked: Question, ids: list[str], place: Place) -> AssignmentMade:
    """This id's own row: with the draw of their guest or their group, or else with a new one."""
    group_id = asked.group_id if split.by_group else None
    # On a shared device the guest is another's.
    guest_id = asked.guest_id if asked.guest_id in ids else None
    label, epoch = asked.served.get(split.id), split.epoch
    if place.drawn:
        label, epoch = place.drawn, place.epoch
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
