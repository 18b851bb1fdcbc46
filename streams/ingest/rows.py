"""What each input topic's events do, inside their batch's transaction."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter

from ...events.notices import Cause, Notice
from ...events.prices import price_turn
from ...policy.scope import Sighting, is_outside, may_go_by_group, starts_at
from ...policy.shadows import entries_of_shadows, name_what_it_shadows
from ...policy.snapshot import Snapshot
from ...schemas.events import (
    EXPOSED_KINDS,
    LIVE_KINDS,
    SHADOW,
    AssignmentMade,
    Event,
    FeedbackSubmitted,
    OutcomeRecorded,
    ScoreReported,
    SpanRecorded,
)
from ...schemas.fields import ANONYMOUS
from ...schemas.runs import Run, repeats_of
from ...schemas.topics import ASSIGNMENTS, FEEDBACK, TURNS, Topic
from ...schemas.traces import SpanTraced, is_root_span
from ...sinks.database import Connection
from ...sinks.events.assignments import Member, enrol, store_overrides
from ...sinks.events.feedback import store_feedback
from ...sinks.events.links import Link, store_links
from ...sinks.events.outcomes import store_outcomes, stored_for_others
from ...sinks.events.scope import keep_outside_assignments, note_outside_turns
from ...sinks.events.turns import storing_turns
from ...sinks.judgments.pairs import newly_paired
from ...sinks.judgments.samples import queue_sample, sample_of
from ...sinks.notices import add_notices
from ...sinks.totals.fold import Totals
from ...sinks.traces.steps import store_spans
from ...sinks.traces.turns import turns_on_arrival


@dataclass
class Work:
    """One batch's transaction: what it may ask, and what it leaves to be done."""

    db: Connection
    snapshot: Snapshot
    # When the table says that a user was first seen.
    since: Callable[[Member], float | None]
    # When an event's record was made, by the clock of whoever wrote it to Kafka.
    sent_at: Callable[[Sighting], datetime] = field(default=lambda _: datetime.now(UTC))
    totals: Totals = field(default_factory=Totals)
    # Those whose table entry may have changed.
    members: set[Member] = field(default_factory=set)
    contradicting: list[Run] | list[OutcomeRecorded] = field(default_factory=list)
    duplicates: int = 0

    def is_outside(self, event: Sighting, original: Sighting) -> bool:
        launched = self.snapshot.experiments.get(event.experiment or "")
        return launched is not None and is_outside(
            launched, event, lambda _: self.sent_at(original)
        )

    def expose(self, turns: list[Run]) -> list[Run]:
        exposed = list(turns)
        for turn in turns:
            turn.outside = self.is_outside(turn, turn)
            for repeat in repeats_of(turn) if turn.experiments else ():
                repeat.outside = self.is_outside(repeat, turn)
                exposed.append(repeat)
        return exposed


async def _turns(work: Work, events: list[Event]) -> None:
    turns = [event for event in events if type(event) is Run]
    spans = [e for e in events if type(e) is not Run and isinstance(e, SpanRecorded)]
    traced = [span for span in spans if isinstance(span, SpanTraced)]
    roots = [turn for turn in turns if turn.span_id and is_root_span(turn)]
    if roots:
        turns = [turn for turn in turns if not is_root_span(turn)]
    await store_new_turns(
        work, turns, await turns_on_arrival(work.db, traced, roots, work.snapshot)
    )
    # An agent's span is shown as its run.
    steps = [span for span in spans if not (isinstance(span, SpanTraced) and span.role == "agent")]
    work.duplicates += len(steps) - await store_spans(work.db, steps)


async def store_new_turns(work: Work, reported: list[Run], assembled: list[Run]) -> None:
    turns, prices, unpriced = reported + assembled, work.snapshot.prices, {}
    for turn in turns:
        if turn.kind == SHADOW:
            name_what_it_shadows(turn, work.snapshot)
        if turn.experiments:
            _name_the_oldest(turn, turn.experiments, work.snapshot)
        if models := price_turn(turn, prices):
            unpriced[turn.run_id] = models
    async with storing_turns(work.db, turns, work.totals, work.expose) as stored:
        new, work.contradicting, exposed = stored
        sample = sample_of([each for each in exposed if each.kind != SHADOW], work.snapshot)
        unsettled = _not_yet_settled(work, exposed, {turn.run_id for turn in assembled})
    work.duplicates = len(turns) - len(new) - len(work.contradicting)
    if unpriced:
        named = ((turn.agent, model) for turn in new for model in unpriced.get(turn.run_id, ()))
        await add_notices(work.db, (Notice(Cause.NO_PRICE, *each) for each in named))
    await add_notices(work.db, _without_user(new, assembled, work.snapshot))
    await queue_sample(work.db, sample, work.snapshot)
    if shadows := await newly_paired(work.db, exposed, work.snapshot):
        await queue_sample(work.db, sample_of(shadows, work.snapshot), work.snapshot)
    await _enrol(work, unsettled + entries_of_shadows(new, shadows, work.snapshot))
    await _link(work, new)
    outside = defaultdict[str, list[Run]](list)
    for turn in exposed:
        if turn.outside and turn.experiment and turn.variant and turn.kind in EXPOSED_KINDS:
            outside[turn.experiment].append(turn)
    for name in sorted(filter(work.snapshot.is_running, outside)):
        await note_outside_turns(work.db, work.snapshot.experiments[name], outside[name])


def _without_user(new: list[Run], assembled: list[Run], snapshot: Snapshot) -> list[Notice]:
    """For the turns that a running experiment misses. A trace's assembly tells of its own."""
    if not (nameless := [turn for turn in new if turn.user_id == ANONYMOUS]):
        return []
    running = (each for each in snapshot.experiments.values() if each.status == "running")
    agents = {agent for each in running for agent in each.agents}
    told = {turn.run_id for turn in assembled}
    return [
        Notice(Cause.NO_USER, turn.agent)
        for turn in nameless
        if turn.agent in agents and turn.kind in LIVE_KINDS and turn.run_id not in told
    ]


def _name_the_oldest(turn: Run, experiments: dict[str, str | None], snapshot: Snapshot) -> None:
    launched = [snapshot.experiments[name] for name in experiments if name in snapshot.experiments]
    if launched and (oldest := min(launched, key=attrgetter("started_at")).id) != turn.experiment:
        turn.experiment, turn.variant, turn.epoch = oldest, experiments[oldest], None


async def _link(work: Work, sightings: Iterable[Sighting]) -> None:
    links = (Link(e.guest_id, e.time, e.user_id) for e in sightings if e.guest_id and e.time)
    await store_links(work.db, links)


async def _enrol(work: Work, sightings: Iterable[Sighting]) -> None:
    """One that counts although its clock says that it came before the start enters at the start."""
    entries = []
    for each in sightings:
        if (start := starts_at(work.snapshot, each.experiment)) and each.time and each.time < start:
            each = copy(each)
            each.time = start
        entries.append(each)
    await enrol(work.db, entries, work.snapshot)


def _not_yet_settled(work: Work, turns: list[Run], assembled: set[str]) -> list[Run]:
    """The turns that may be their user's earliest. A known user's later turns need no write."""
    known: dict[Member, datetime | None] = {}
    unsettled = []
    for turn in turns:
        if turn.experiment and turn.variant and turn.kind in LIVE_KINDS and not turn.outside:
            # The table keeps neither groups, nor a user who came by their trace's partition.
            is_of_a_group = turn.group_id and may_go_by_group(work.snapshot, turn.experiment)
            if is_of_a_group or (assembled and turn.run_id in assembled):
                unsettled.append(turn)
                continue
            member = turn.experiment, turn.user_id
            if member not in known:
                known[member] = _entry(work, member)
            since = known[member]
            if since is None or turn.time <= since:
                unsettled.append(turn)
                work.members.add(member)
    return unsettled


def _entry(work: Work, member: Member) -> datetime | None:
    if (seconds := work.since(member)) is None:
        return None
    since, start = datetime.fromtimestamp(seconds, UTC), starts_at(work.snapshot, member[0])
    return None if start and since < start else since


async def _feedback(work: Work, events: list[Event]) -> None:
    feedback = [event for event in events if isinstance(event, FeedbackSubmitted | ScoreReported)]
    await store_feedback(work.db, feedback, work.totals)
    outcomes = [event for event in events if isinstance(event, OutcomeRecorded)]
    if repeats := len(outcomes) - await store_outcomes(work.db, outcomes):
        work.contradicting = await stored_for_others(work.db, outcomes)
        work.duplicates = repeats - len(work.contradicting)


async def _assignments(work: Work, events: list[Event]) -> None:
    assignments = [event for event in events if isinstance(event, AssignmentMade)]
    draws = [(each, work.is_outside(each, each)) for each in assignments if not each.override]
    await _enrol(work, (each for each, outside in draws if not outside))
    if kept := [each for each, out in draws if out and work.snapshot.is_running(each.experiment)]:
        await keep_outside_assignments(work.db, kept)
    await _link(work, assignments)
    by_group = {id for id, each in work.snapshot.experiments.items() if each.plan.unit == "group"}
    await store_overrides(work.db, (each for each in assignments if each.override), by_group)
    work.members.update((each.experiment, each.user_id) for each in assignments)


STORE: dict[Topic, Callable[[Work, list[Event]], Awaitable[None]]] = {
    TURNS: _turns,
    FEEDBACK: _feedback,
    ASSIGNMENTS: _assignments,
}
