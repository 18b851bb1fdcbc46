"""One look at an agent: each of its monitors fires, resolves, or stays as it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from math import inf
from typing import NamedTuple

from ...policy.snapshot import Snapshot
from ...schemas.config.monitors import TRAFFIC, MonitorSpec
from ...schemas.durations import DAY, WEEK
from ...schemas.metrics import (
    CONVERSATION,
    TurnMetric,
    declared,
    family,
    is_check_or_plugin,
    is_judged,
)
from ...schemas.results.alerts import Alert, AlertKind
from ...schemas.topics import ALERTS
from ...sinks.announcements import announce
from ...sinks.config.configuration import read_own_metrics
from ...sinks.database import Connection, as_json
from ...sinks.events.offsets import stored_through
from ...sinks.monitors import watches
from ...sinks.monitors.alerts import list_alerts
from ...sinks.monitors.values import (
    LATEST_RUNS,
    LatestTurns,
    count_visits,
    note_names,
    purged_before,
    read_values,
)
from ...sinks.totals.fold import MINUTE
from ...sinks.totals.trends import (
    count_between,
    daily_counts,
    first_hour,
    last_minutes,
    means_since,
)
from ...stats.monitors import shifts
from ...stats.monitors.baselines import Baseline
from ...stats.monitors.past import Value
from . import pasts, wording
from .changes import changes_of
from .metrics import OF_EVERY_TURN, as_compared, as_shown, monitors_of, scale_of

_ROLLING = timedelta(hours=1)
_ALSO_ROLLING = ("error_rate", "latency_ms", "cost_usd")

_LATEST = 2 * WEEK
# A metric with fewer values among the latest runs is looked for among earlier ones too.
_FEW_VALUES = 100
# Old traffic that is being sent looks like a silence for a moment.
_CONFIRM_SECONDS = 15
# A monitor's third alert in a day fires for a day, or it would go on coming and going.
_FLAPPING = 3


class Onset(NamedTuple):
    since: datetime
    text: str
    link: str


class Ending(NamedTuple):
    until: datetime
    text: str
    accepted: bool = False


async def look(db: Connection, watch: watches.Watch, snapshot: Snapshot) -> bool:
    """False if the agent's past is not all read yet."""
    agent, now = watch.agent, watch.now
    counts = await daily_counts(db, agent, pasts.first_day(now))
    seen = {metric for day in counts.values() for metric in day}
    monitors = monitors_of(agent, seen, await watches.read_monitors(db, agent))
    own = await read_own_metrics(db)
    scales = {
        metric: scale_of(metric, own)
        for metric, each in monitors.items()
        if metric in seen and not each.has_bound
    }
    by_user = await pasts.has_users(db, agent, counts, now)
    if not await pasts.summarise(db, agent, counts, scales, now, by_user):
        return False
    alerts = await list_alerts(db, agent, resolved_since=_time(pasts.first_day(now)))
    baselines = await pasts.baselines_of(db, agent, counts, scales, alerts, now)
    measured = (monitors.keys() | {OF_EVERY_TURN}) & seen
    lasts = await last_minutes(db, agent, measured, now.timestamp() - _LATEST)
    tested = [metric for metric in lasts if metric in monitors and baselines.get(metric, True)]
    latest = await _latest(db, _newest(agent, now, by_user), {m: lasts[m] for m in tested})

    this = _Look(db, watch, snapshot, alerts)
    for metric, monitor in monitors.items():
        values = latest.get(metric, [])
        if monitor.has_bound:
            await this.hold_to_bound(monitor, values)
        elif metric != TRAFFIC:
            await this.hold_to_past(metric, as_compared(metric, values), baselines.get(metric))
        if _keeps_coming(monitor, snapshot):
            await this.expect_more(
                metric, lasts.get(OF_EVERY_TURN if metric == TRAFFIC else metric)
            )
    await this.end_the_rest()
    watch.silences = this.silences
    rolling = await means_since(db, agent, {*monitors, *_ALSO_ROLLING}, now - _ROLLING, now)
    await watches.keep(db, watch, rolling)
    if last := lasts.get(OF_EVERY_TURN):
        await note_names(db, LatestTurns(agent, [(last - MINUTE, last + MINUTE)], _FEW_VALUES))
    return True


async def _latest(
    db: Connection, newest: LatestTurns, lasts: dict[str, int]
) -> dict[str, list[Value]]:
    if not lasts:
        return {}
    latest = await _of_enough_users(db, newest, lasts)
    turns = latest[OF_EVERY_TURN]
    for metric, last in lasts.items() if len(turns) >= LATEST_RUNS else ():
        # Under heavy traffic, the latest runs may all be too young to have been judged.
        if len(shifts.counted(latest[metric])) < _FEW_VALUES:
            earlier = newest._replace(spans=[(last - _LATEST, min(last, turns[-1].time - 1e-6))])
            latest[metric] += (await _of_enough_users(db, earlier, [metric]))[metric]
    return latest


async def _of_enough_users(
    db: Connection, sample: LatestTurns, metrics: Iterable[str]
) -> dict[str, list[Value]]:
    """Where a few users fill the sample, it goes on to the turns of others, for up to a day."""
    found = await read_values(db, sample, metrics := {*metrics, OF_EVERY_TURN})
    page = turns = found[OF_EVERY_TURN]
    while len(page) == sample.limit and len(shifts.counted(turns)) < shifts.LOOKED_AT:
        sample = sample._replace(
            spans=[(turns[LATEST_RUNS - 1].time - DAY, turns[-1].time)],
            limit=shifts.LOOKED_AT,
            without={each.user for each in turns},
        )
        more = await read_values(db, sample, metrics)
        page = more[OF_EVERY_TURN]
        for metric in metrics:
            found[metric] += more[metric]
    return found


def _newest(agent: str, now: datetime, by_user: bool = True) -> LatestTurns:
    # It allows for a producer's clock.
    return LatestTurns(
        agent, [(now.timestamp() - _LATEST, now.timestamp() + 2 * MINUTE)], by_user=by_user
    )


def _keeps_coming(monitor: MonitorSpec, snapshot: Snapshot) -> bool:
    """Whether it is an alert when its values stop. What is no longer judged may stop."""
    if is_judged(monitor.metric) or is_check_or_plugin(monitor.metric):
        policy = snapshot.policies.get(monitor.agent)
        return bool(policy and policy.rate and family(monitor.metric) in policy.evaluators)
    return not isinstance(declared(monitor.metric), TurnMetric)


def _age(alert: Alert, at: datetime) -> float:
    return (at - alert.fired_at).total_seconds()


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@dataclass
class _Look:
    db: Connection
    watch: watches.Watch
    snapshot: Snapshot
    # Those that fire come first, and then the latest to be resolved.
    alerts: list[Alert]
    silences: dict[str, tuple[float, float]] = field(default_factory=dict)
    _checked: set[tuple[str, AlertKind]] = field(default_factory=set)

    async def hold_to_past(
        self, metric: str, values: Sequence[Value], baseline: Baseline | None
    ) -> None:
        firing, after = self._state(metric, "worse")
        values = [each for each in values if each.time > after]
        if firing:
            if baseline and (back := shifts.recovery(values, baseline)):
                until, mean = _time(back.since), as_shown(metric, back.mean)
                await self._resolve(firing, Ending(until, wording.recovered(firing, mean, until)))
            else:
                await self._accept_if_old(firing)
            return
        is_current = values and values[0].time > self.watch.now.timestamp() - 2 * DAY
        if baseline and is_current and (fall := shifts.fall(values, baseline)):
            since, mean = _time(fall.since), as_shown(metric, fall.mean)
            usual = as_shown(metric, fall.usual)
            text = wording.worse(metric, usual, mean, fall.users, since)
            link = wording.worst_runs(self.watch.agent, metric, mean, mean > usual, since)
            await self._fire(metric, "worse", Onset(since, text, link))

    async def hold_to_bound(self, monitor: MonitorSpec, values: Sequence[Value]) -> None:
        agent, metric, now = monitor.agent, monitor.metric, self.watch.now
        firing, _ = self._state(metric, "bound")
        start = (now - monitor.window).timestamp() // MINUTE * MINUTE
        means = await means_since(self.db, agent, [metric], _time(start), now)
        if metric not in means:
            return
        window = [each for each in values if each.time >= start]
        mean = shifts.fair_mean(means[metric][1], window)
        is_past = shifts.is_past(mean, window, monitor.excess)
        if is_past and not firing:
            since = _time(shifts.onset(window, monitor.excess))
            is_high = monitor.above is not None and mean > monitor.above
            link = wording.worst_runs(agent, metric, mean, is_high, since)
            onset = Onset(since, wording.past_bound(monitor, mean, since), link)
            await self._fire(metric, "bound", onset)
        elif is_past is False and firing:
            await self._resolve(firing, Ending(now, wording.recovered(firing, mean, now)))

    async def expect_more(self, metric: str, last_minute: int | None) -> None:
        firing, after = self._state(metric, "stopped")
        last, now = -inf if last_minute is None else last_minute + MINUTE, self.watch.now
        if firing and (last <= after or await self._missed(metric, last)):
            await self._accept_if_old(firing)
        elif firing:
            await self._resolve(firing, Ending(now, wording.recovered(firing, None, now)))
        elif missed := await self._missed(metric, last):
            seen, seen_at = self.watch.silences.get(metric, (None, 0))
            if seen != last or now.timestamp() - seen_at < _CONFIRM_SECONDS:
                self.silences[metric] = last, seen_at if seen == last else now.timestamp()
                return
            text = wording.stopped(metric, missed, _time(last))
            link = wording.runs_of(self.watch.agent)
            await self._fire(metric, "stopped", Onset(_time(last), text, link))

    async def end_the_rest(self) -> None:
        for each in self.alerts:
            if each.state == "firing" and (each.metric, each.kind) not in self._checked:
                await self._store_ending(each, Ending(self.watch.now, wording.unwatched(each)))

    async def _missed(self, metric: str, last: float) -> float | None:
        """A backlog is no silence, nor is a turn whose score is not due yet."""
        agent, now = self.watch.agent, self.watch.now.timestamp()
        if not shifts.SHORTEST_SILENCE <= now - last <= WEEK:
            return None
        through = await stored_through(self.db)
        silence = last, (through.timestamp() if through else last) - self._lateness(metric)
        first, purged = await first_hour(self.db, agent) or inf, await purged_before(self.db)
        if not (spans := shifts.like_spans(silence, max(first, purged))):
            return None
        counted = OF_EVERY_TURN if metric == TRAFFIC else metric
        if first <= last - WEEK < purged:
            # Last week's runs are gone, but its totals still know a weekend.
            last_week = shifts.like_spans(silence, first)[0]
            if not shifts.missed_visits([await count_between(self.db, agent, counted, *last_week)]):
                return None
        today, *earlier = await count_visits(
            self.db, LatestTurns(agent, [silence, *spans]), counted
        )
        if metric == TRAFFIC:
            return shifts.missed_visits([each.all for each in earlier])
        # Fewer turns bring fewer scores.
        return shifts.missed_visits(
            [each.valued * min(today.all / (each.all or 1), 1) for each in earlier]
        )

    def _lateness(self, metric: str) -> float:
        if metric == TRAFFIC:
            return 0
        is_of_threads = family(metric) == CONVERSATION
        idle = self.snapshot.policies[self.watch.agent].idle.total_seconds() if is_of_threads else 0
        return shifts.SHORTEST_SILENCE + idle

    def _state(self, metric: str, kind: AlertKind) -> tuple[Alert | None, float]:
        """The alert that fires, and the time after which values are news."""
        self._checked.add((metric, kind))
        last = next(iter(self._alerts_of(metric, kind)), None)
        if last is None:
            return None, -inf
        return last if last.state == "firing" else None, (last.until or last.since).timestamp()

    def _alerts_of(self, metric: str, kind: AlertKind) -> list[Alert]:
        return [each for each in self.alerts if (each.metric, each.kind) == (metric, kind)]

    def _new_id(self, metric: str, kind: AlertKind, since: datetime) -> str:
        """The same again if a restore from backup has it fire again."""
        before = [each.id for each in self._alerts_of(metric, kind)[:1]]
        parts = [self.watch.agent, metric, kind, since.timestamp() // WEEK, *before]
        return blake2b(as_json(parts).encode(), digest_size=12).hexdigest()

    async def _fire(self, metric: str, kind: AlertKind, onset: Onset) -> None:
        agent, now = self.watch.agent, self.watch.now
        await note_names(self.db, _newest(agent, now))
        # The longer a fall took to show, the less sure its start is.
        earliest = onset.since - max(now - onset.since, _ROLLING)
        changes = await changes_of(self.db, self.snapshot, agent, earliest, to_keep=True)
        alert = Alert(
            id=self._new_id(metric, kind, onset.since),
            revision=1,
            time=now,
            agent=agent,
            metric=metric,
            kind=kind,
            state="firing",
            since=onset.since,
            fired_at=now,
            text=f"{agent}: {onset.text} {wording.at_that_time(changes, onset.since)}",
            link=onset.link,
        )
        await announce(self.db, ALERTS, alert, agent)

    async def _resolve(self, alert: Alert, ending: Ending) -> None:
        alike = self._alerts_of(alert.metric, alert.kind)
        is_flapping = sum(_age(each, alert.fired_at) < DAY for each in alike) >= _FLAPPING
        if not (is_flapping and _age(alert, self.watch.now) < DAY):
            await self._store_ending(alert, ending)

    async def _accept_if_old(self, alert: Alert) -> None:
        if _age(alert, self.watch.now) > WEEK:
            await self._store_ending(alert, Ending(self.watch.now, wording.accepted(alert), True))

    async def _store_ending(self, alert: Alert, ending: Ending) -> None:
        changed = ending._asdict() | {"text": f"{alert.agent}: {ending.text}"}
        changed |= {"revision": 2, "state": "resolved", "time": self.watch.now}
        await announce(self.db, ALERTS, alert.model_copy(update=changed), alert.agent)
