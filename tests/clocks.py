"""A clock that moves only when a test, or a sleep, moves it."""

import asyncio

from splitjudge.telemetry.clock import Clock


class Stepped(Clock):
    seconds = 0

    def monotonic(self):
        return self.seconds

    async def sleep(self, seconds):
        self.seconds += seconds
        await asyncio.sleep(0)
