from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.judging import backfill as backfilling
from splitjudge.control.judging.backfill import BackfillRequest, backfill
from splitjudge.policy.sample import is_sampled
from splitjudge.schemas.errors import Refusal
from splitjudge.sinks.judgments.queue import lease

from .rig import turn, turns


async def fill(rig, limit=1000, **request):
    settings = rig.settings.model_copy(update={"judge_backlog": limit})
    return await rig.call(backfill, settings, BackfillRequest(agent="support", **request), "test")


async def test_a_backfill_states_its_cost_then_samples_as_the_worker_does(rig, monkeypatch):
    monkeypatch.setattr(backfilling, "ROWS_AT_ONCE", 7)
    now = datetime.now(UTC)
    tagged = turns(40, tags={"plan": "pro"}, time=now)
    old = [turn(f"old-{n}", tags={"plan": "pro"}, time=now - timedelta(days=9)) for n in range(9)]
    await rig.ingest([*tagged, *old, *(turn(f"untagged-{n}") for n in range(9))])
    with pytest.raises(Refusal, match="no judging entry"):
        await fill(rig)
    await rig.policy(sample_rate=0.5, tags={"plan": "pro"}, model="gpt-4o-mini")
    sampled = sorted((each.run_id,) for each in tagged if is_sampled(each.run_id, 0.5))
    since = now - timedelta(days=1)

    estimate = await fill(rig, since=since)
    assert estimate.judgments == len(sampled)
    assert 300 * len(sampled) < estimate.tokens < 1000 * len(sampled)
    assert 0 < estimate.cost_usd < 0.01
    assert await rig.statuses() == {}

    await fill(rig, since=since, start=True)
    await rig.judge_all()
    assert await rig.rows("SELECT run_id FROM judgments ORDER BY 1") == sampled
    assert await rig.totals() == {"": (len(sampled), 4 * len(sampled))}
    assert (await fill(rig, since=since)).judgments == 0
    assert (await fill(rig, until=since)).judgments == sum(is_sampled(t.run_id, 0.5) for t in old)


async def test_skipped_and_failed_judgments_are_taken_up_and_count(rig, server):
    await rig.policy()
    await rig.ingest([turn("skipped")])
    await rig.judge_all(judge_model=None)
    assert "no judge model" in (await rig.shown("skipped"))[0].reason
    server.replies += ["Nonsense.", "Nonsense."]
    await rig.ingest([turn("failed")])
    await rig.judge_all()
    assert await rig.statuses() == {"skipped": 1, "failed": 1}
    assert (await fill(rig, start=True)).cost_usd is None
    await rig.judge_all()
    assert await rig.totals() == {"": (2, 8)}


async def test_a_backfill_fits_the_backlog_and_waits_behind_live_runs(rig):
    await rig.ingest(turns(10))
    await rig.policy()
    started = await fill(rig, limit=4, start=True)
    assert (started.judgments, started.more) == (4, True)
    await rig.ingest([turn("live")])
    assert [job["run_id"] for job in await rig.call(lease, True, 1)] == ["live"]
