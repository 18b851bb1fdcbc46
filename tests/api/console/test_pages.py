"""Signing in, who may do what, and every page, over plain HTTP."""

import html
import re
import socket
import time
from contextlib import contextmanager

import httpx
import pytest

from benchmarks.watching import eventually
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.kafka.backlog import read_backlog
from splitjudge.sinks.kafka.producer import Producer
from tests.api.console.conftest import launch, new_key, turn
from tests.api.console.hostile import plant
from tests.stack import unique


@contextmanager
def visitor(stack, key=None):
    """Sends what a browser would, after signing in with the key."""
    with httpx.Client(base_url=stack.url, headers={"accept": "text/html"}, timeout=60) as client:
        if key:
            sign_in(client, key).raise_for_status()
        yield client


def sign_in(client, key):
    return client.post("/login", json={"key": key}, headers={"x-csrf-token": "none"})


def token(client):
    return {"x-csrf-token": re.search(r'data-csrf="(\w+)"', client.get("/").text)[1]}


def test_a_stranger_is_sent_to_sign_in_and_back_but_never_to_another_site(site):
    with visitor(site) as client:
        form = client.get("/agent?name=a%26b", follow_redirects=True)
        assert (form.url.path, form.status_code) == ("/login", 200)
        assert 'data-then="/agent?name=a%26b"' in form.text
        for file in re.findall(r'"(/static/[^"]+)"', form.text):
            assert client.get(file).status_code == 200
        for address in ("//example.invalid", "/\\example.invalid", "/\t/a", "javascript:alert(1)"):
            assert 'data-then="/"' in client.get("/login", params={"next": address}).text


def test_only_a_key_that_may_read_signs_in_and_scripts_cannot_read_it(site):
    with visitor(site) as client:
        assert sign_in(client, "wrong").status_code == 401
        assert sign_in(client, new_key(site, "ingest")).status_code == 403
        assert client.post("/login", json={"key": site.key}).status_code == 403
        assert not client.cookies
        assert "HttpOnly" in sign_in(client, site.key).headers["set-cookie"]
        page = client.get("/")
        assert site.key not in page.text
        assert "script-src 'self';" in page.headers["content-security-policy"]
        client.post("/logout", headers=token(client))
        assert client.get("/").status_code == 303
        assert client.get("/", headers={"authorization": f"Bearer {site.key}"}).status_code == 200


def test_a_change_needs_an_admin_and_the_pages_token(site, read_key):
    id = launch(site)
    route, end = f"/api/eval/experiments/{id}", {"action": "end"}
    with visitor(site, read_key) as reader, visitor(site, site.key) as admin:
        for path in (f"/experiments/{id}", f"/experiments/{id}/review", "/prompts", "/"):
            assert re.findall(r'data-route="(.*?)"', reader.get(path).text) == ["POST /logout"]
        assert reader.post(route, json=end, headers=token(reader)).status_code == 403
        assert admin.post(route, json=end).status_code == 403
        assert admin.post(route, json=end, headers=token(admin)).status_code == 200
        assert "Ended undecided" in reader.get(f"/experiments/{id}").text


def test_no_page_lets_markup_through(site, model):
    with visitor(site, site.key) as client:
        for address, texts in plant(site, model).items():
            page = client.get(address).raise_for_status().text
            assert "<img src=x" not in page and "<script data" not in page, address
            assert [text for text in texts if text not in html.unescape(page)] == [], address


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/nowhere", 404, "no such page"),
        ("/experiments/missing", 404, "no experiment missing"),
        ("/run?id=<b>", 404, "no run &lt;b&gt;"),
        ("/run?id=%00", 422, "cannot take a value"),
        ("/agent?name=a&cursor=x", 422, "cursor"),
        ("/agent?name=a&tab=x", 422, "tab"),
    ],
)
def test_a_bad_address_gets_a_page_that_says_why(site, address, status, words):
    with visitor(site, site.key) as client:
        page = client.get(address)
    assert (page.status_code, page.headers["content-type"][:9]) == (status, "text/html")
    assert words in page.text


def test_an_automatic_rollback_is_told_on_the_experiment_and_to_its_users(site):
    guardrails = [{"metric": "error_rate", "limit": 0.2}]
    id = launch(site, "context_overlap", guardrails=guardrails, auto_rollback=True, min_users=10)
    site.send(
        *(turn(id, "long", f"long{n}") for n in range(100)),
        *(turn(id, "short", f"short{n}", status="error") for n in range(100)),
    )
    site.drain()
    with visitor(site, site.key) as client:
        eventually(lambda: "Rolled back short" in client.get("/").text)
        page = client.get(f"/experiments/{id}").raise_for_status().text
        assert "Rolled back short" in page and "Past its limit" in page
        assert "by automatic rollback" in page
        assert "short is disabled" in client.get("/assignments?user=short0").text


def test_a_split_that_is_off_the_weights_is_not_to_be_trusted(site):
    id = launch(site, "context_overlap", min_users=10)
    site.send(*(turn(id, "long" if n % 10 else "short", f"user{n}") for n in range(300)))
    site.drain()
    with visitor(site, site.key) as client:
        page = client.get(f"/experiments/{id}").raise_for_status().text
    assert "Do not trust these numbers" in page and "Off the weights" in page


def test_paging_reaches_every_run_and_user_once(site):
    id = launch(site, "context_overlap")
    site.send(*(turn(id, "long", f"{id}.{n}", input=f"{id}:{n}") for n in range(45)))
    site.drain()
    with visitor(site, site.key) as client:
        for address, mark in ((f"/agent?name={id}", ":"), ("/assignments", r"\.")):
            seen = []
            while address:
                page = client.get(html.unescape(address)).text
                seen += map(int, re.findall(rf">{id}{mark}(\d+)<", page))
                address = (found := re.search(r'href="([^"]+)" rel="next"', page)) and found[1]
            assert sorted(seen) == list(range(45))


def test_a_new_installation_says_what_to_do_and_shows_what_waits_in_kafka(new_stack):
    with new_stack("serve") as stack, visitor(stack, stack.key) as client:
        for address, advice in {
            "/": "splitjudge apply FILE",
            "/prompts": "splitjudge apply FILE",
            "/assignments": "No experiment is running",
            "/agents": "client.turn(",
            "/agent?name=chatAgent": "splitjudge eval",
            "/system": "No judge is running",
        }.items():
            assert advice in client.get(address).raise_for_status().text
        id = launch(stack)
        assert "No turns yet" in client.get(f"/experiments/{id}").text
        stack.send(*(turn(id, "long", str(n)) for n in range(7)))
        waiting = r'\.turns</td>\s*<td class="number">7<'
        assert eventually(lambda: re.search(waiting, client.get("/system").text))


async def test_without_kafka_the_backlog_is_unknown_and_not_zero(database):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        settings = Settings(kafka_brokers=f"127.0.0.1:{unanswered.getsockname()[1]}")
        async with Producer(settings) as producer:
            backlog = await read_backlog(database, producer, settings)
    assert [each.waiting for each in backlog] == [None] * 3


def test_the_smallest_number_breaks_neither_the_results_page_nor_a_view(site):
    name = launch(site, "context_overlap")
    now = time.time()
    site.send(*(turn(name, "long", "u", time=now, cost_usd=cost) for cost in (5e-324, 0, 0)))
    site.drain()
    with visitor(site, site.key) as client:
        assert client.get(f"/experiments/{name}").status_code == 200
    means = "SELECT DISTINCT mean FROM analytics.minutes WHERE agent = %s AND metric = 'cost_usd'"
    assert site.sql(means, name) == [{"mean": 0}]


def test_a_report_of_the_year_9999_is_refused_and_a_stored_one_breaks_no_page(site):
    agent, means = unique("agent"), {"context_overlap": {"mean": 1, "scored": 1, "total": 1}}
    report = {"time": 1.7e9, "agent": agent, "outcome": "passed", "metrics": means}
    late = report | {"time": "9999-12-31T23:59:59-12:00"}
    site.post("/reports", report)
    answer = site.api.post("/reports", json=late)
    with visitor(site, site.key) as client:
        for path in ("/", f"/agent?name={agent}", f"/agent?name={agent}&tab=benchmarks"):
            assert (path, client.get(path).status_code) == (path, 200)
    assert answer.status_code == 422
