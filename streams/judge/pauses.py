"""The models that a judge process cannot use just now, and its tries to use them again."""

import asyncio
from dataclasses import dataclass, field

import structlog

from ...judges.judge import Judge, JudgeUnavailable
from ...schemas.durations import HOUR
from ...telemetry.clock import Clock
from ...telemetry.metrics import JUDGE_PAUSED

_FIRST_WAIT_SECONDS = 1
_LONGEST_WAIT_SECONDS = 30

log = structlog.get_logger()


@dataclass
class _Pause:
    reason: str
    until: float = 0
    wait: float = _FIRST_WAIT_SECONDS
    # The queue's lines that were found to need this model.
    lines: set[str] = field(default_factory=set)

    def extend(self, error: JudgeUnavailable, now: float) -> None:
        asked = min(error.retry_after, HOUR)
        self.reason = error.reason
        self.until = max(self.until, now + max(self.wait, asked))


class Pauses:
    """Each model pauses alone, so that one agent's broken model holds up no other agent."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._by_model: dict[str, _Pause] = {}

    @property
    def reasons(self) -> dict[str, str]:
        return {model: pause.reason for model, pause in self._by_model.items()}

    @property
    def blocked_lines(self) -> set[str]:
        return {line for pause in self._by_model.values() for line in pause.lines}

    def begin(self, error: JudgeUnavailable, line: str) -> None:
        model = error.model or ""
        if model not in self._by_model:
            log.warning("judging is paused", reason=error.reason)
        pause = self._by_model.setdefault(model, _Pause(error.reason))
        pause.extend(error, self._clock.monotonic())
        pause.lines.add(line)
        JUDGE_PAUSED.set(1)

    def clear(self) -> None:
        """For when the configuration changes: a paused model may no longer be wanted."""
        self._by_model.clear()
        JUDGE_PAUSED.set(0)

    async def probe_due(self, judge: Judge) -> None:
        async def probe(model: str, pause: _Pause) -> None:
            try:
                await judge.probe(model)
            except JudgeUnavailable as error:
                pause.wait = min(2 * pause.wait, _LONGEST_WAIT_SECONDS)
                pause.extend(error, self._clock.monotonic())
            else:
                log.info("judging resumes", model=model)
                self._by_model.pop(model, None)
                JUDGE_PAUSED.set(bool(self._by_model))

        now = self._clock.monotonic()
        due = [each for each in self._by_model.items() if each[1].until <= now]
        await asyncio.gather(*(probe(*each) for each in due))
