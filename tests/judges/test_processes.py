"""Judges as real processes."""

import asyncio
import json
from collections import Counter

import pytest

from splitjudge.local.roles import Role, start_all, stop_all

from .rig import turns

RUNS, CONCURRENCY = 600, 25


@pytest.mark.slow
async def test_a_killed_judge_repeats_only_what_it_had_leased(rig, server, tmp_path):
    server.delay = 0.05
    variables = server.env() | {
        "SPLITJUDGE_DATABASE_URL": rig.settings.database_url,
        "SPLITJUDGE_JUDGE_CONCURRENCY": str(CONCURRENCY),
    }
    judges = [Role("judge", variables, tmp_path / f"{n}.log", restart=False) for n in range(2)]
    await rig.policy()
    try:
        await asyncio.to_thread(start_all, judges)
        await rig.ingest(turns(RUNS, experiment="tone", variant="a"))
        await rig.until_pending(RUNS // 2)
        await rig.until(
            f"SELECT count(*) > {1.5 * CONCURRENCY} FROM judgments WHERE leased_until IS NOT NULL"
        )
        judges[0].kill()
        await rig.until_pending(0)
    finally:
        stop_all(judges)

    assert await rig.statuses() == {"scored": RUNS}
    assert await rig.totals() == {"a": (RUNS, 4 * RUNS)}
    assert await rig.rows("SELECT DISTINCT revision FROM scores") == [(1,)]
    assert await rig.rows("SELECT count(*) FROM outbox") == [(3 * RUNS,)]
    assert await rig.rows("SELECT count(*) FROM runs WHERE kind = 'eval-judge'") == [(RUNS,)]
    taken_over = await rig.rows(
        "SELECT output FROM judgments JOIN run_texts USING (run_id) WHERE attempts > 1"
    )
    asked = Counter(json.loads(r.body["messages"][1]["content"])["output"] for r in server.requests)
    repeated = [(output,) for output, times in asked.items() for _ in range(times - 1)]
    assert 0 < len(taken_over) <= 1.5 * CONCURRENCY
    assert len(repeated) <= len(taken_over)
    assert set(repeated) <= set(taken_over)
