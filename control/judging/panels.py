"""A round of judging by user: seat users, pick their turns, and recount what was judged."""

from dataclasses import replace
from datetime import datetime
from math import ceil

from ...policy.budget import Day, Spend, has_budget, paced_room
from ...policy.panel import Account
from ...policy.sample import Unsampled, judges_at_once, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ...schemas.config.policies import JudgingPolicy
from ...schemas.runs import run_of
from ...sinks.config.configuration import SnapshotCache
from ...sinks.database import Connection, Database, Row
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.judgments import panel_users, panels, recounts
from ...sinks.judgments.history import past_runs
from ...sinks.judgments.panel_users import Arrivals, Served
from ...sinks.judgments.panels import Panel
from ...sinks.judgments.processes import spend_today
from ...sinks.judgments.samples import questions
from ...telemetry.clock import REAL_TIME, Clock

# Ingestion waits for the users that a round holds, so a round is short.
_AT_ONCE = 500
_PAGE = 5_000
_DAY_SECONDS = 86_400


class Sampler:
    """Any number of workers may run one. They take turns at each experiment."""

    def __init__(self, database: Database, backlog: int, clock: Clock = REAL_TIME) -> None:
        self._database, self._backlog, self._clock = database, backlog, clock
        self._snapshots = SnapshotCache()

    async def sample(self) -> bool:
        """One round for each experiment. True if there is more to do at once."""
        async with self._database.transaction() as db:
            snapshot = await self._snapshots.get(db)
            by_user = [each for each in snapshot.experiments.values() if each.judged_by_user]
            ended = [each.id for each in by_user if each.status != "running"]
            unfinished = await panels.close_panels(db, ended) if ended else []
        more = False
        for experiment in (each for each in by_user if each.agent in snapshot.policies):
            if experiment.status == "running" or experiment.id in unfinished:
                async with self._database.transaction() as db:
                    more |= await self._round(db, snapshot, experiment)
        return more

    async def _round(self, db: Connection, snapshot: Snapshot, experiment: Experiment) -> bool:
        await hold_off_erasure(db)
        if not (panel := await panels.open_panel(db, experiment)):
            return False
        before, policy = replace(panel), snapshot.policies.get(experiment.agent)
        fresh = await panels.collect(db, panel)
        picked, more, is_full = [], False, False
        if policy and (experiment.status == "running" or panel.reopened):
            if panel.scan_time:
                await _scan(db, panel, experiment, policy)
                more = True
            elif policy.evaluators and policy.sample_rate:
                picked, more, is_full = await self._pick(db, snapshot, panel, fresh)
        if panel != before:
            await panels.save_panel(db, panel)
        # While users are being seated, a score of one who is next would leave and come back.
        judged = [] if more else await recounts.take_newly_judged(db, experiment.id, _AT_ONCE)
        if await recounts.has_strangers(db, experiment, judged):
            await panels.start_scan(db, experiment)
        await recounts.recount(db, experiment, picked + judged)
        return more or is_full or len(judged) == _AT_ONCE

    async def _pick(
        self, db: Connection, snapshot: Snapshot, panel: Panel, fresh: float
    ) -> tuple[list[Served], bool, bool]:
        """The users whose turns it queued, and whether more can be seated, and picked, at once."""
        experiment, now = snapshot.experiments[panel.experiment], self._clock.now()
        policy = snapshot.policies[experiment.agent]
        account = Account(
            rate=policy.sample_rate,
            earned=panel.earned,
            paid=panel.paid,
            fresh=fresh,
            owed=await panel_users.count_owed(db, experiment.id),
            room=await self._room(db, experiment, policy, now),
        )
        more = await _spend(db, panel, account)
        if judges_at_once(policy):
            panel.bar = 1
        asked = questions(snapshot, experiment.agent, experiment.id)
        most = min(ceil(account.room), _AT_ONCE)
        picked, queued = await panel_users.pick(db, experiment.id, panel.bar, asked, most, now)
        panel.paid += queued
        panel.reopened &= bool(picked or fresh or account.owed) or account.room < 1
        # A full pick is short of the users whom a batch holds, and counts some by their turns.
        return picked, more, max(len(picked), queued) > max(most / 2, _AT_ONCE / 10)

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
        elapsed = now.timestamp() % _DAY_SECONDS / _DAY_SECONDS
        return min(room, paced_room(policy, Day(elapsed, spend, *finished, pending.with_model)))


async def _spend(db: Connection, panel: Panel, account: Account) -> bool:
    """Seats users, and moves the bar. True if more can be seated at once."""
    seats = min(account.seats, _AT_ONCE)
    seated = await panel_users.seat(db, panel.experiment, seats) if seats else 0
    account = replace(account, owed=account.owed + seated)
    left_out = await panel_users.is_anyone_left_out(db, panel.experiment)
    if (surplus := account.surplus(left_out)) and panel.bar < account.rate:
        panel.bar = max(panel.bar, await panel_users.bar_for(db, panel.experiment, surplus))
    panel.bar = account.lowered(panel.bar, left_out)
    # It is short of the users whom a batch has just changed.
    return seats == _AT_ONCE and seated > seats / 2


async def _scan(
    db: Connection, panel: Panel, experiment: Experiment, policy: JudgingPolicy
) -> None:
    """Enters one page of the stored runs. After the last, they earn what they had not."""
    assert panel.scan_time
    before = panel.scan_time, panel.scan_run
    page = await past_runs(db, experiment.agent, None, before, _PAGE, experiment.id)
    runs = list(map(run_of, taking_part(page, policy, experiment)))
    entries = panel_users.entries_of([Arrivals(experiment.id, runs, policy.sample_rate)])
    await panel_users.enter(db, entries, again=True)
    panel.scanned += len(runs)
    if len(page) == _PAGE:
        panel.scan_time, panel.scan_run = page[-1]["time"], page[-1]["run_id"]
    else:
        panel.earned = max(panel.earned, policy.sample_rate * panel.scanned)
        panel.scan_time, panel.scan_run, panel.scanned = None, "", 0


def taking_part(runs: list[Row], policy: JudgingPolicy, experiment: Experiment) -> list[Row]:
    return [
        run for run in runs if why_unsampled(run_of(run), policy, experiment) is Unsampled.BY_USER
    ]
