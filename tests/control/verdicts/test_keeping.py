"""Stored results, decisions, rollbacks and webhooks."""

import asyncio
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from splitjudge.control.experiments import changes
from splitjudge.control.judging.panels import Sampler
from splitjudge.control.judging.rubrics import save_rubric
from splitjudge.control.verdicts import rounds
from splitjudge.control.verdicts.webhooks import send_webhooks
from splitjudge.schemas.config.policies import JudgingPolicy
from splitjudge.schemas.config.rubrics import RubricSpec
from splitjudge.schemas.errors import Refusal
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.analysis import schedule
from splitjudge.sinks.analysis.contributions import lock_analysis
from splitjudge.sinks.config.configuration import note_applied
from splitjudge.streams.analysis import Rounds


async def published(trial):
    found = await trial.sql("SELECT value FROM outbox WHERE topic = 'verdicts' ORDER BY id")
    records = (json.loads(each["value"]) for each in found)
    return [(each["id"], each["revision"], each["verdict"]["decision"]) for each in records]


async def harm(trial, variant="b"):
    await trial.users("a", 60, 4)
    await trial.users(variant, 60, 2)


async def test_a_rollback_is_applied_once_and_is_final(trial):
    await trial.launch(auto_rollback=True)
    await trial.results()
    await harm(trial)
    await asyncio.gather(*(trial.results() for _ in range(4)))
    await trial.store(trial.turn("b", n, metrics={"quality": 99}) for n in range(60))
    results = await trial.results()
    assert (results.verdict.decision, results.variants[1].disabled) == ("roll_back", True)
    assert await published(trial) == [("e", 1, "wait"), ("e", 2, "roll_back")]
    (logged,) = await trial.sql("SELECT * FROM audit_log WHERE action = 'roll_back'")
    assert logged["detail"]["reason"] == results.verdict.reason
    assert "quality is worse by 2" in results.verdict.reason


async def test_without_auto_rollback_a_person_decides(trial):
    await trial.launch(labels=("a", "b", "c"), auto_rollback=False)
    await harm(trial)
    await trial.users("c", 60, 4)
    results = await trial.results()
    assert (results.verdict.variant, results.variants[1].disabled) == ("b", False)
    await trial.call(changes.disable_variant, "test", "e", "b")
    assert (await trial.results()).verdict.decision == "wait"
    await trial.call(changes.disable_variant, "test", "e", "c")
    assert [each.decision for each in (await trial.results()).variants[1:]] == [
        "roll_back",
        "keep_control",
    ]


async def test_an_ended_experiments_results_never_change(trial):
    await trial.launch(auto_rollback=True)
    await trial.users("a", 60, 3)
    await trial.users("b", 60, 4)
    await trial.call(changes.ship, "test", "e", "b")
    final = await trial.results()
    assert (final.status, final.verdict.decision) == ("shipped", "ship")
    await trial.users("b", 60, -50)
    assert await rounds.refresh(trial.database, "e") == final == await trial.results()


async def test_a_large_experiment_is_served_as_stored_until_it_is_changed(trial, monkeypatch):
    monkeypatch.setattr(rounds, "SMALL_USERS", 100)
    await trial.launch(auto_rollback=False)
    await harm(trial)
    first = await trial.results()
    await trial.users("a", 5, 4, start=60)
    assert await trial.results() == first
    await trial.call(changes.reweigh, "test", "e", {"b": 10})
    assert (await trial.results()).variants[0].users == 65


async def test_the_worker_analyses_only_what_has_changed(trial, monkeypatch):
    monkeypatch.setitem(schedule._GIVEN, "idle", 10_000)

    async def analysed(pause="-1 min"):
        await trial.sql(f"UPDATE results SET analysed_at = now() + interval '{pause}'")
        before = await trial.call(rounds.stored_results, "e")
        await Rounds().run(trial.database)
        return await trial.call(rounds.stored_results, "e") != before

    await trial.launch()
    assert await analysed()
    assert not await analysed()
    await trial.users("a", 1, 3)
    assert not await analysed(pause="1 hour")
    async with trial.database.transaction() as other_worker:
        assert await lock_analysis(other_worker, "e")
        assert not await analysed()
    assert await analysed()
    await trial.call(changes.set_auto_rollback, "test", "e", True)
    assert await analysed()
    assert await analysed(pause="-1 day")


async def test_the_history_is_thinned(trial):
    await trial.launch()
    for start, count in ((0, 100), (100, 1), (101, 9)):
        for variant in "ab":
            await trial.users(variant, count, 3, start=start)
        await trial.results()
    assert [each.users for each in await trial.call(rounds.interval_history, "e")] == [200, 220]


@pytest.fixture
def receiver():
    """A webhook that refuses its first request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(500 if len(requests) == 1 else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", requests
        server.shutdown()


async def test_webhooks_are_signed_escaped_retried_and_in_order(trial, receiver):
    url, requests = receiver
    settings = Settings(webhook_url=url, webhook_secret="secret")
    label = "<!channel> & co"
    await trial.launch(labels=("a", label), auto_rollback=False)
    await trial.results()
    await harm(trial, label)
    await trial.results()
    await trial.users("a", 60, 4)
    await trial.store(trial.turn(label, n, metrics={"quality": 9 + n % 2}) for n in range(60))
    await trial.results()

    async with httpx.AsyncClient(trust_env=False) as client, asyncio.timeout(60):
        while await trial.sql("SELECT FROM announcements WHERE notify_at IS NOT NULL"):
            await send_webhooks(trial.database, settings, client)
            await asyncio.sleep(0.1)

    bodies = [json.loads(body) for _, body in requests]
    assert [each["verdict"]["decision"] for each in bodies] == ["roll_back", "roll_back", "ship"]
    assert bodies[0]["text"].startswith("e: Roll back &lt;!channel&gt; &amp; co: quality is worse")
    for headers, body in requests:
        signed = headers["Splitjudge-Timestamp"].encode() + b"." + body
        digest = hmac.new(b"secret", signed, "sha256").hexdigest()
        assert headers["Splitjudge-Signature"] == f"sha256={digest}"


async def test_a_launch_refuses_to_mix_two_rubrics(trial):
    def rubric(description):
        return RubricSpec(id="rubric_bot", criteria=[{"key": "tone", "description": description}])

    await trial.call(note_applied, "judging", "bot", JudgingPolicy(agent="bot", sample_rate=1))
    await trial.call(save_rubric, "test", rubric("Is polite."))
    await trial.users("a", 1, 3)
    await trial.call(save_rubric, "test", rubric("Is brief."))
    with pytest.raises(Refusal, match="already judged with another rubric"):
        await trial.launch()
    await trial.call(save_rubric, "test", rubric("Is polite."))
    await trial.launch(starts_at="2020-01-01T00:00Z")
    sampler = Sampler(trial.database, 100)
    for _ in ("reads the past turns", "picks them"):
        await sampler.sample()
    assert (await trial.results()).variants[0].judging["rubric"].pending == 1
