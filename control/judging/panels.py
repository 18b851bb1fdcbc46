"""A round of judging by user: admit users to each panel, and pick their turns."""

from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil

from ...policy.budget import Day, Spend, has_budget, paced_room
from ...policy.panel import Account
from ...policy.sample import Priorities, Unsampled, experiment_of, judges_at_once, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ...schemas.config.policies import JudgingPolicy
from ...schemas.durations import DAY
from ...schemas.limits import ROWS_AT_ONCE
from ...schemas.runs import Run
from ...sinks.config.configuration import SnapshotCache
from ...sinks.database import Connection, Database
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.judgments import open_conversations, panel_users, panels
from ...sinks.judgments.history import past_runs, runs_of_users
from ...sinks.judgments.panel_users import Arrivals
from ...sinks.judgments.panels import Panel
from ...sinks.judgments.picks import queue_picks
from ...sinks.judgments.spend import spend_today
from ...sinks.judgments.superseded import announce, announce_reranked
from ...telemetry.clock import REAL_TIME, Clock
from .conversations import sample_quiet, subjects_in

# Ingestion waits for the users that a round holds, so a round is short.
_USERS_AT_ONCE = 500
# A batch that began before a link was stored may enter its guest this much later.
_LONGEST_BATCH = timedelta(minutes=1)


class Sampler:
    """Any number of workers may run one. They take turns at each experiment."""

    def __init__(self, database: Database, backlog: int, clock: Clock = REAL_TIME) -> None:
        self._database, self._backlog, self._clock = database, backlog, clock
        self._snapshots = SnapshotCache()
        self._revision, self._rounds = -1, 0

    async def sample(self) -> bool:
        """One round for each experiment. True if there is more to do at once."""
        async with self._database.transaction() as db:
            snapshot = await self._snapshots.get(db)
            ended = [each.id for each in snapshot.experiments.values() if each.status != "running"]
            of_conversations = snapshot.of_conversations
            ended += [of_conversations.panel_of(id) for id in ended]
            unfinished = await panels.close_panels(db, ended) if ended else []
            if self._revision != snapshot.revision:
                await open_conversations.forget_others(db, of_conversations.policies)
        self._revision, self._rounds, more = snapshot.revision, self._rounds + 1, False
        if of_conversations.policies:
            async with self._database.transaction() as db:
                more = await sample_quiet(db, of_conversations, self._clock.now(), _USERS_AT_ONCE)
        for experiment in snapshot.experiments.values():
            # Turns and conversations share one budget, so neither is always first.
            for each in snapshot.subjects_of(experiment.agent)[:: 1 if self._rounds % 2 else -1]:
                if experiment.status == "running" or each.panel_of(experiment.id) in unfinished:
                    async with self._database.transaction() as db:
                        more |= await self._round(db, each, experiment)
        async with self._database.transaction() as db:
            await hold_off_erasure(db)
            return await announce_reranked(db, snapshot, _USERS_AT_ONCE) or more

    async def _round(self, db: Connection, snapshot: Snapshot, experiment: Experiment) -> bool:
        await hold_off_erasure(db)
        if not (panel := await panels.open_panel(db, experiment, snapshot.panel_of(experiment.id))):
            return False
        before, policy = replace(panel), snapshot.policies[experiment.agent]
        await _follow_links(db, snapshot, panel, self._clock.now())
        fresh, more = await panels.collect(db, panel), False
        if panel.scan_time:
            await _scan(db, snapshot, panel, self._clock.now())
            more = True
        elif policy.evaluators and policy.rate:
            more = await self._pick(db, snapshot, panel, fresh)
        if panel != before:
            await panels.save_panel(db, panel)
        return more

    async def _pick(self, db: Connection, snapshot: Snapshot, panel: Panel, fresh: float) -> bool:
        """True if more can be admitted or picked at once."""
        experiment, now = snapshot.experiments[experiment_of(panel.experiment)], self._clock.now()
        policy = snapshot.policies[experiment.agent]
        if panel.day < now.date():
            panel.day, panel.paid_that_day = now.date(), 0
        # A shadow's account counts pairs.
        each = 2 if experiment.plan.shadow else 1
        account = Account(
            rate=policy.rate,
            earned=panel.earned,
            paid=panel.paid,
            fresh=fresh,
            owed=await panel_users.count_owed(db, panel.experiment),
            room=await self._room(db, experiment, policy, now) / each,
            allowance=policy.allowance / each - panel.paid_that_day,
        )
        more = await _spend(db, experiment, panel, account)
        if judges_at_once(policy):
            panel.threshold = 1
        most = min(ceil(account.room), _USERS_AT_ONCE)
        users, picks = await panel_users.pick(db, panel.experiment, panel.threshold, most, now)
        queued = await queue_picks(db, snapshot, experiment, picks)
        panel.paid += queued
        panel.paid_that_day += queued
        panel.reopened &= bool(users or fresh or account.owed) or account.room < 1
        # A full pick is short of the users whom a batch holds, and counts some by their turns.
        return more or max(users, queued) > max(most / 2, _USERS_AT_ONCE / 10)

    async def _room(
        self, db: Connection, experiment: Experiment, policy: JudgingPolicy, now: datetime
    ) -> float:
        """In turns. A pick that the backlog or the budget would skip had better wait."""
        pending = await panels.own_pending(db, experiment.id)
        room = max(self._backlog / 2 - pending.judgments, 0) / len(policy.evaluators)
        if not has_budget(policy):
            return room
        spend = (await spend_today(db)).get(experiment.agent, Spend())
        finished = await panels.finished_today(db, experiment)
        elapsed = now.timestamp() % DAY / DAY
        return min(room, paced_room(policy, Day(elapsed, spend, *finished, pending.with_model)))


async def _follow_links(db: Connection, snapshot: Snapshot, panel: Panel, now: datetime) -> None:
    newest = await panels.newest_link(db)
    while await panel_users.merge_guests(db, panel.experiment, panel.linked_at - _LONGEST_BATCH):
        pass
    panel.linked_at = newest
    if ids := await panel_users.drop_relinked(db, panel.experiment):
        await _enter_again(db, snapshot, panel, await runs_of_users(db, panel.agent, ids), now)
        await panel_users.return_picks(db, panel.experiment, ids)


async def _enter_again(
    db: Connection, snapshot: Snapshot, panel: Panel, stored: list[list[Run]], now: datetime
) -> list[Run]:
    """Returns those of the runs that take part."""
    experiment = snapshot.experiments[experiment_of(panel.experiment)]
    policy = snapshot.policies[panel.agent]
    subjects, priorities = await subjects_in(db, snapshot, stored, now)
    runs = taking_part(subjects, policy, experiment, priorities)
    arrivals = Arrivals(experiment, runs, policy.rate, priorities=priorities)
    await panel_users.enter(db, [arrivals], again=True)
    return runs


async def _spend(db: Connection, experiment: Experiment, panel: Panel, account: Account) -> bool:
    """Admits users, and moves the threshold. True if more can be admitted at once."""
    most, admitted = min(account.admissions, _USERS_AT_ONCE), 0
    if (left_out := await panel_users.is_anyone_left_out(db, panel.experiment)) and most:
        by_group = await panels.goes_by_group(db, experiment)
        admitted = await panel_users.admit(db, panel.experiment, most, by_group)
        left_out = await panel_users.is_anyone_left_out(db, panel.experiment)
    account = replace(account, owed=account.owed + admitted)
    if (surplus := account.surplus(left_out)) and panel.threshold < account.rate:
        affordable = await panel_users.threshold_for(db, panel.experiment, surplus)
        panel.threshold = max(panel.threshold, affordable)
    panel.threshold = account.lowered(panel.threshold, left_out)
    # It is short of the users whom a batch has just changed.
    return most == _USERS_AT_ONCE and admitted > most / 2


async def _scan(db: Connection, snapshot: Snapshot, panel: Panel, now: datetime) -> None:
    """Enters one page of the stored runs. After the last, they earn what they had not."""
    assert panel.scan_time
    experiment = snapshot.experiments[experiment_of(panel.experiment)]
    policy = snapshot.policies[panel.agent]
    before = panel.scan_time, panel.scan_run
    page = await past_runs(db, experiment.agent, None, before, ROWS_AT_ONCE, experiment.id)
    runs = await _enter_again(db, snapshot, panel, page, now)
    # Those that were judged before the launch count only once they are picked.
    await announce(db, snapshot, [(experiment.id, run.run_id) for run in runs])
    panel.scanned += len(runs)
    if len(page) == ROWS_AT_ONCE:
        panel.scan_time, panel.scan_run = page[-1][0].time, page[-1][0].run_id
    else:
        panel.earned = max(panel.earned, policy.rate * panel.scanned)
        panel.scan_time, panel.scan_run, panel.scanned = None, "", 0


def taking_part(
    page: list[list[Run]], policy: JudgingPolicy, experiment: Experiment, priorities: Priorities
) -> list[Run]:
    return [
        run
        for exposed in page
        for run in exposed
        if run.experiment == experiment.id
        and why_unsampled(run, policy, experiment, priorities) is Unsampled.BY_USER
    ]
