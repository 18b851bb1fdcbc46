"""Keeps every experiment's verdict up to date, and sends its changes to the webhook."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from math import inf

import httpx
import structlog

from ..control.verdicts.rounds import refresh_if_free
from ..control.verdicts.webhooks import send_notices
from ..schemas.settings import Settings
from ..sinks.analysis import schedule, tallies
from ..sinks.database import Database
from ..sinks.totals import slices
from ..telemetry import metrics
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PROGRESS
from .ingest.strain import Strain
from .loops import LONG_PATIENCE_SECONDS, repeat

_WEBHOOK_SECONDS = 1
_SWEEP_SECONDS = 2
_FORGET_SECONDS = 30
_LOOK_SECONDS = 0.25
# Rounds run side by side in lanes, by the seconds that each should take. So a long one delays no
# short one.
_LANES = (0, 0.1), (0.1, 5), (5, inf)
# Under strain, storing comes first. Each experiment and each lane saves up a share of the time, and
# spends it only then. So a burst of harm is seen at once, and a long backlog is left its time.
_SHARE_AT_EASE, _SHARE_UNDER_STRAIN, _MOST_SAVED = 0.5, 0.05, 5
# A round waits this long at most for its experiment's savings.
_LONGEST_WAIT = 30
# A lane with no savings works a fifth of the time.
_LANE_REST, _LONGEST_LANE_REST = 4, 2
_RETRY_SECONDS = 2

# An experiment, or a lane by its lower bound.
_Account = str | float
_Step = Callable[[], Awaitable[bool | None]]

log = structlog.get_logger()


async def keep_verdicts(database: Database, settings: Settings, strain: Strain) -> None:
    async with httpx.AsyncClient() as client, asyncio.TaskGroup() as loops:

        def start(task: str, seconds: float, step: _Step) -> None:
            loops.create_task(repeat(task, seconds, step))

        agenda = Agenda(database, strain)
        start("verdicts", _LOOK_SECONDS, agenda.look)
        for least, most in _LANES:
            loops.create_task(agenda.keep_lane(least, most))
        start("verdicts", _SWEEP_SECONDS, partial(_tidy, database))
        start("verdicts", _FORGET_SECONDS, partial(_forget_slices, database))
        if settings.webhook_url:
            start("webhooks", _WEBHOOK_SECONDS, partial(send_notices, database, settings, client))


def _note_failure(error: Exception, experiment: str | None = None) -> None:
    metrics.ANALYSIS_FAILURES.inc()
    # Only the first line: the rest can quote users' text.
    reason = str(error).partition("\n")[0]
    log.error(
        "an analysis failed", experiment=experiment, error=type(error).__name__, reason=reason
    )


class Agenda:
    """The experiments that are due for a round, the most urgent first."""

    def __init__(self, database: Database, strain: Strain, clock: Clock = REAL_TIME) -> None:
        self._database, self._strain, self._clock = database, strain, clock
        # The seconds that each round should take.
        self._due: dict[str, float] = {}
        self._due_since: dict[str, float] = {}
        self._failed_at: dict[str, float] = {}
        self._in_hand: set[str] = set()
        # The seconds that every account has earned, and those that each has spent or let lapse.
        self._earned, self._looked_at = 0.0, clock.monotonic()
        self._spent: dict[_Account, float] = {}
        self._has_work = asyncio.Condition()

    async def look(self) -> None:
        async with self._database.transaction() as db:
            await tallies.pass_on_outcomes(db)
            due = await schedule.due(db)
        now = self._clock.monotonic()
        share = _SHARE_UNDER_STRAIN if self._strain else _SHARE_AT_EASE
        self._earned, self._looked_at = self._earned + share * (now - self._looked_at), now
        self._due = {each: seconds for each, seconds in due if each not in self._in_hand}
        self._due_since = {each: self._due_since.get(each, now) for each in self._due}
        async with self._has_work:
            self._has_work.notify_all()

    async def keep_lane(self, least: float, most: float) -> None:
        while True:
            async with self._has_work:
                await self._has_work.wait_for(partial(self._next, least, most))
            with PROGRESS.working("verdicts", LONG_PATIENCE_SECONDS):
                await self.work(least, most)

    async def work(self, least: float = 0, most: float = inf) -> bool:
        """Analyses the next whose round should take so many seconds. False if there is none."""
        if not (experiment := self._next(least, most)):
            return False
        del self._due[experiment], self._due_since[experiment]
        self._in_hand.add(experiment)
        began = self._clock.monotonic()
        try:
            with PROGRESS.attempt("verdicts", experiment):
                await refresh_if_free(self._database, experiment)
        except Exception as error:
            # One experiment's fault stops no other.
            self._failed_at[experiment] = self._clock.monotonic()
            _note_failure(error, experiment)
        self._in_hand.remove(experiment)
        if self._strain:
            took = self._clock.monotonic() - began
            self._spend(experiment, took)
            if unpaid := self._spend(least, took):
                await self._clock.sleep(min(_LANE_REST * unpaid, _LONGEST_LANE_REST))
        return True

    def _next(self, least: float, most: float) -> str | None:
        fitting = (each for each, seconds in self._due.items() if least <= seconds < most)
        return next(filter(self._may_begin, fitting), None)

    def _may_begin(self, experiment: str) -> bool:
        now = self._clock.monotonic()
        return now - self._failed_at.get(experiment, -inf) > _RETRY_SECONDS and (
            not self._strain
            or self._saved(experiment) >= self._due[experiment]
            or now - self._due_since[experiment] >= _LONGEST_WAIT
        )

    def _saved(self, account: _Account) -> float:
        return min(self._earned - self._spent.get(account, 0), _MOST_SAVED)

    def _spend(self, account: _Account, seconds: float) -> float:
        """Returns those that its savings do not cover."""
        left = self._saved(account) - seconds
        self._spent[account] = self._earned - max(left, 0)
        return max(-left, 0)


async def _tidy(database: Database) -> None:
    async with database.transaction() as db:
        await tallies.sweep(db)


async def _forget_slices(database: Database) -> None:
    async with database.transaction() as db:
        await slices.drop_old_slices(db)
