"""What a server answers from memory is never from before a change, whoever made it."""

import asyncio
import json
import math
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from splitjudge.api.app import open_app
from splitjudge.sdk.server import Server
from splitjudge.sinks.config import read_lease
from splitjudge.sinks.config.configuration import begin_change
from splitjudge.sinks.config.read_lease import ReadLease
from splitjudge.sinks.database import open_database, value
from tests.control.conftest import Shop
from tests.stack import eventually, settings_of, unique


@pytest.fixture
def shop(stack):
    (shop := Shop(stack)).apply()
    return shop


class Poller:
    """It has an ingest key for the shop's agent alone, so other tests change nothing for it."""

    def __init__(self, shop):
        self.name = unique("key")
        spec = {"name": self.name, "role": "ingest", "agents": [shop.agent]}
        self.key = shop.stack.post("/keys", spec)["key"]
        self.api = shop.stack.client(self.key)
        self.etag = self.api.get("/config").headers["etag"]
        assert [self.poll().status_code for _ in range(3)] == [304] * 3

    def poll(self, **headers):
        return self.api.get("/config", headers={"If-None-Match": self.etag, **headers})


def move(shop, user="moved", label="old"):
    body = {"agent": shop.agent, "user_id": user, "target_variant_id": f"{shop.id}/{label}"}
    shop.stack.post("/assignments", body)


def test_the_next_poll_has_a_rollback(shop):
    poller = Poller(shop)
    shop.act("disable_variant", "new")
    answer = poller.poll(**{"A-IM": "moves-tags"})
    assert (answer.status_code, answer.headers["content-encoding"]) == (200, "gzip")
    assert [v["disabled"] for v in answer.json()["experiments"][0]["variants"]] == [False, True]


def test_a_key_that_is_revoked_elsewhere_stops_at_once(shop, stack):
    poller, asked = Poller(shop), {"agent": shop.agent, "user_id": "u"}
    assert poller.api.post("/assignments/resolve", json=asked).status_code == 200
    stack.sql("UPDATE keys SET revoked_at = now() WHERE name = %s", poller.name)
    assert poller.poll().status_code == 401
    assert poller.api.post("/assignments/resolve", json=asked).status_code == 401


def test_a_move_sends_only_its_tag_to_a_client_that_asks_so(shop, stack):
    poller = Poller(shop)
    server = Server(stack.url, poller.key)
    held, etag = server.config(None, None, None)
    move(shop)
    whole, delta = poller.poll(), poller.poll(**{"A-IM": "moves-tags"})
    assert (whole.status_code, delta.status_code) == (200, 226)
    assert delta.json() == {shop.id: whole.json()["experiments"][0]["moves_tag"]}
    patched, etag = server.config(held, etag, None)
    assert (patched.model_dump(mode="json"), etag) == (whole.json(), whole.headers["etag"])
    assert server.config(patched, etag, None) is None
    server.close()


@pytest.mark.parametrize("encodings", ["identity", "gzip;q=0", "br, gzip; q=0.0"])
def test_it_is_compressed_only_for_a_client_that_takes_that(shop, stack, encodings):
    answer = stack.api.get("/config", headers={"Accept-Encoding": encodings})
    assert "content-encoding" not in answer.headers


@pytest.mark.parametrize("listed", ["experiments", "shadow_experiments"])
def test_an_experiment_starts_with_no_change(stack, listed):
    shop = Shop(stack)
    shop.experiment["starts_at"] = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
    if listed == "shadow_experiments":
        variants = [shop.variant(name, 50) for name in ("old", "new")]
        shop.experiment |= {"shadow": 10, "primary": "latency_ms", "variants": variants}
    shop.apply()

    def has_started():
        return "early" not in next(s for s in stack.get("/config")[listed] if s["id"] == shop.id)

    eventually(has_started)


def test_a_user_who_asks_again_is_published_once_and_told_the_same(shop, stack):
    asked = {"agent": shop.agent, "user_id": "o'\\\"%s 😀", "enrol_in": [shop.id]}
    first, again = (stack.post("/assignments/resolve", asked) for _ in range(2))
    # Any guest takes the long way.
    linked = stack.post("/assignments/resolve", asked | {"guest_id": unique("guest")})
    assert first == again == linked
    stack.drain()
    [(key, draw)] = [each for each in stack.consume("assignments") if shop.id in json.dumps(each)]
    assert (key, draw["user_id"], draw["variant"]) == (asked["user_id"], key, "new")


@pytest.fixture
async def database(new_environment):
    with new_environment(kafka=False, tables=True) as variables:
        async with open_database(settings_of(variables)) as database:
            yield database


async def test_long_polls_wait_for_a_change_a_revocation_their_time_or_the_servers_end(new_stack):
    def prompt(content):
        return {"prompts": [{"agent": "a", "name": "own", "content": content, "default": True}]}

    with new_stack() as stack:
        async with open_app(stack.settings) as app:
            polls, stopping = app.state.polls, asyncio.Event()
            watching = asyncio.create_task(polls.watch(stopping.is_set))
            api = httpx.AsyncClient(
                transport=httpx.ASGITransport(app),
                base_url="http://serve/api/eval",
                headers={"x-api-key": stack.key},
            )
            key = (await api.post("/keys", json={"name": "agent", "role": "ingest"})).json()["key"]

            async def begin(key=stack.key, wait=10, clients=1):
                etag = (await api.get("/config")).headers["etag"]
                headers = {"x-api-key": key, "If-None-Match": etag, "Prefer": f"wait={wait}"}
                begun = asyncio.gather(
                    *(api.get("/config", headers=headers) for _ in range(clients))
                )
                while len(polls._waiting) < clients and not begun.done():
                    await asyncio.sleep(0)
                assert not begun.done()
                # From here on, only the last kind of poll may end by its time.
                if wait == 10:
                    polls._waiting = {k: (v[0], math.inf) for k, v in polls._waiting.items()}
                return asyncio.wait_for(begun, 60)

            answers = await begin(key, clients=50)
            (await api.post("/config", json=prompt("new"))).raise_for_status()
            assert {e.json()["defaults"]["a"]["prompt"]["content"] for e in await answers} == {
                "new"
            }

            answers = await begin(key)
            stack.sql("UPDATE keys SET revoked_at = now()")
            assert [each.status_code for each in await answers] == [401]

            answers = await begin()
            stopping.set()
            assert [each.status_code for each in await answers] == [304]
            await watching

            watching = asyncio.create_task(polls.watch(lambda: False))
            assert [each.status_code for each in await (await begin(wait=1))] == [304]
            watching.cancel()


class StoppedClock:
    now = 1.0

    def monotonic(self):
        return self.now


async def test_a_lease_needs_no_query_and_a_change_commits_only_after_it(database, monkeypatch):
    monkeypatch.setattr(read_lease, "LEASE_SECONDS", 0.5)
    lease = ReadLease(database, clock := StoppedClock())
    [before] = set(await asyncio.gather(*(lease.version() for _ in range(5))))
    async with database.transaction() as db:
        await begin_change(db)
    async with database.transaction() as db:
        assert await value(db, "SELECT now() >= expires_at FROM read_lease")
    assert await lease.version() == before
    clock.now += 0.5
    assert await lease.version() not in (before, None)


async def test_there_is_no_lease_where_nothing_can_be_written(database):
    async with database.transaction() as db:
        await db.execute(f"ALTER DATABASE {db.info.dbname} SET default_transaction_read_only = on")
    await database._pool.drain()
    assert await ReadLease(database).version() is None
