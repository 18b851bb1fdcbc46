"""The worker's second process: verdicts, monitors, the judge's sampler and the webhook."""

from collections.abc import Awaitable, Callable
from functools import partial
from math import inf

import httpx
import structlog

from ..control.judging.panels import Sampler
from ..control.verdicts.rounds import AskKafka, refresh_if_free
from ..control.verdicts.webhooks import send_webhooks
from ..schemas.settings import Settings
from ..sinks.analysis import contributions, schedule
from ..sinks.database import Connection, Database
from ..sinks.kafka.backlog import end_marks
from ..sinks.kafka.producer import Producer
from ..sinks.totals import slices
from ..telemetry import metrics
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PROGRESS
from .backlog import giving_way
from .loops import LONG_PATIENCE_SECONDS, Chore, run_chores
from .monitors import Monitors

# One for quick rounds, one for any round, and one for the other chores.
MOST_CONNECTIONS = 3
_LOOK_SECONDS = schedule.QUICK_SECONDS / 2

log = structlog.get_logger()


async def keep_analysing(database: Database, settings: Settings) -> None:
    shared = database.limited_to(max(settings.database_connections - 1, 1))
    sampler = Sampler(shared, settings.judge_backlog)
    slow = partial(Chore, patience=LONG_PATIENCE_SECONDS)
    async with httpx.AsyncClient() as client, Producer(settings) as producer:
        rounds = Rounds(ask_kafka=partial(end_marks, producer, settings))
        chores = [
            # So that a long round delays no short one.
            slow("verdicts", partial(rounds.run, database, only_quick=True), every=_LOOK_SECONDS),
            slow("verdicts", partial(rounds.run, shared), every=_LOOK_SECONDS),
            slow("verdicts", partial(_transact, shared, contributions.sweep), every=2),
            slow("verdicts", partial(_transact, shared, slices.drop_old_slices), every=30),
            slow("monitors", Monitors(shared).run, every=2),
            Chore("sampler", partial(giving_way, shared, sampler.sample), every=1),
        ]
        if settings.webhook_url:
            chores += [slow("webhooks", partial(send_webhooks, shared, settings, client), every=1)]
        await run_chores(chores)


class Rounds:
    """Analyses the experiments that are due. One's fault stops no other."""

    def __init__(self, clock: Clock = REAL_TIME, ask_kafka: AskKafka | None = None) -> None:
        self._clock, self._ask_kafka = clock, ask_kafka
        # A round that fails stores nothing, so only this process knows to rest after it.
        self._retry_at: dict[str, float] = {}

    async def run(self, database: Database, only_quick: bool = False) -> bool:
        """True if it took so long that others may be due by now."""
        async with database.transaction() as db:
            await contributions.pass_on_outcomes(db)
            due = await schedule.due(db, only_quick)
        outdated_at = self._clock.monotonic() + _LOOK_SECONDS
        for experiment in due:
            retry_at = self._retry_at.get(experiment, -inf)
            # There is no telling how long one that failed will take.
            if retry_at == -inf or (retry_at <= self._clock.monotonic() and not only_quick):
                await self._analyse(database, experiment)
            if self._clock.monotonic() > outdated_at:
                return True
        return False

    async def _analyse(self, database: Database, experiment: str) -> None:
        began = self._clock.monotonic()
        try:
            if await refresh_if_free(database, experiment, self._ask_kafka):
                self._retry_at.pop(experiment, None)
                PROGRESS.made("verdicts", experiment)
        except Exception as error:
            now = self._clock.monotonic()
            self._retry_at[experiment] = now + schedule.LONGEST_REST_SECONDS
            # What is slow to fail is as slow to fail again.
            PROGRESS.failed("verdicts", error, experiment, again_in=2 * (now - began))
            metrics.ANALYSIS_FAILURES.inc()
            # Only the first line: the rest can quote users' text.
            kind, reason = type(error).__name__, str(error).partition("\n")[0]
            log.error("an analysis failed", experiment=experiment, error=kind, reason=reason)


async def _transact(database: Database, step: Callable[[Connection], Awaitable[None]]) -> None:
    async with database.transaction() as db:
        await step(db)
