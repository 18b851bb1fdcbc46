"""The chore that looks at each agent that is due, and the gauges that show what it found."""

from collections.abc import Mapping
from decimal import Decimal

import structlog
from prometheus_client import Gauge

from ..control.monitors.looks import look
from ..sinks.config.configuration import SnapshotCache
from ..sinks.database import Connection, Database
from ..sinks.monitors import watches
from ..sinks.monitors.alerts import list_alerts
from ..telemetry import metrics
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PROGRESS

# It rests so many times as long as it works, so that verdicts come first.
_REST = 4
_STEP_SECONDS = 30

log = structlog.get_logger()


class Monitors:
    def __init__(self, database: Database, clock: Clock = REAL_TIME) -> None:
        self._database, self._clock, self._snapshots = database, clock, SnapshotCache()

    async def run(self) -> None:
        """One agent's fault stops no other."""
        async with self._database.transaction() as db:
            due = await watches.due(db)
        ends = self._clock.monotonic() + _STEP_SECONDS
        for agent, fingerprint in due.items():
            if (began := self._clock.monotonic()) > ends:
                return
            try:
                with PROGRESS.attempt("monitors", agent):
                    await self._look(agent, fingerprint)
            except Exception as error:
                # Only the first line: the rest can quote users' text.
                kind, reason = type(error).__name__, str(error).partition("\n")[0]
                log.error("a look failed", agent=agent, error=kind, reason=reason)
                async with self._database.transaction() as db:
                    await watches.note_look(db, agent, None)
            await self._clock.sleep(min(_REST * (self._clock.monotonic() - began), _STEP_SECONDS))

    async def _look(self, agent: str, fingerprint: Decimal) -> None:
        async with self._database.transaction() as db:
            if watch := await watches.claim(db, agent):
                is_done = await look(db, watch, await self._snapshots.get(db))
                await watches.note_look(db, agent, fingerprint if is_done else None)


async def show_monitors(db: Connection) -> None:
    means = {
        (each["agent"], metric): figures
        for each in await watches.rolling_means(db)
        for metric, figures in each["means"].items()
    }
    _show(metrics.AGENT_VALUES, {labels: count for labels, (count, _) in means.items()})
    _show(metrics.AGENT_MEAN, {labels: mean for labels, (_, mean) in means.items()})
    _show(metrics.ALERTS_FIRING, {(a.agent, a.metric, a.kind): 1 for a in await list_alerts(db)})


def _show(gauge: Gauge, values: Mapping[tuple[str, ...], float]) -> None:
    """A series that stays is never missing, since a scrape may come at any moment."""
    for labels, value in values.items():
        gauge.labels(*labels).set(value)
    shown = {tuple(each.labels.values()) for family in gauge.collect() for each in family.samples}
    for labels in shown - values.keys():
        gauge.remove(*labels)
