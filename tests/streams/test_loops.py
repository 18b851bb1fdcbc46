import asyncio
from contextlib import suppress

from splitjudge.streams import loops


async def test_chores_stop_also_where_a_step_loses_its_cancellation(monkeypatch):
    monkeypatch.setattr(loops, "_LATEST_RETRY_SECONDS", 0.01)
    began = asyncio.Event()

    async def step():
        if not began.is_set():
            began.set()
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()

    running = asyncio.create_task(loops.run_chores([loops.Chore("deaf", step, every=600)]))
    await began.wait()
    running.cancel()
    await asyncio.wait([running], timeout=30)
    assert running.cancelled()
