"""Warnings that do not flood the agent's log."""

import logging
import math
import time

from ..schemas.durations import MINUTE

log = logging.getLogger("splitjudge")


class Warnings:
    """Logs each message at most once a minute, whatever its arguments."""

    def __init__(self) -> None:
        self._logged_at: dict[str, float] = {}

    def warn(self, message: str, *arguments: object) -> None:
        now = time.monotonic()
        if now - self._logged_at.get(message, -math.inf) >= MINUTE:
            self._logged_at[message] = now
            log.warning(message, *arguments)
