"""A page rates a turn with its feedback token, and with no key."""

import json
import subprocess
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from benchmarks.watching import eventually
from splitjudge.events.masks import digest
from splitjudge.policy.feedback_tokens import LIFETIME_SECONDS, claims_of, make_token
from splitjudge.sdk import Client
from tests.api.console.browser import expect, press
from tests.api.console.test_boundary import key_for
from tests.clients.conftest import PACKAGE, ROOT
from tests.stack import unique

_USER = "zoë 👤"
_TYPESCRIPT = """
    import { Client } from "./src/index.ts";
    const [url, apiKey, runId, userId] = JSON.parse(process.argv[1]);
    const client = new Client({ url, apiKey });
    const prompt = await client.prompt("shop", { userId, fallback: "Be kind." });
    console.log(await client.turn(prompt, { runId }, (turn) => turn.feedbackToken));
    await client.close();
"""


def from_python(url, key, run_id, user_id):
    with Client(url, key) as client:
        prompt = client.prompt("shop", user_id=user_id, fallback="Be kind.")
        with client.turn(prompt, run_id=run_id) as turn:
            turn.output = "Yes."
    return turn.feedback_token


def from_typescript(*given):
    command = "node", "--import", "tsx", "--input-type=module", "-e", _TYPESCRIPT, json.dumps(given)
    return subprocess.check_output(command, cwd=PACKAGE, text=True).strip()


@pytest.mark.slow
@pytest.mark.parametrize("token_from", [from_python, from_typescript])
def test_the_example_rates_a_turn_from_another_origin(site, browser, tmp_path, token_from):
    run_id = unique("run")
    token = token_from(site.url, key_for(site, "ingest", "shop"), run_id, _USER)
    html = (ROOT / "examples/thumbs.html").read_text()
    html = html.replace("{{url}}", site.url).replace("{{token}}", token)
    (tmp_path / "index.html").write_text(f"<meta charset=utf-8>{html}")
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as shop, browser.new_page() as page:
        Thread(target=shop.serve_forever, daemon=True).start()
        page.goto(f"http://localhost:{shop.server_port}")
        shop.shutdown()
        press(page, "👎")
        expect(page.locator("#thumbs")).to_have_text("Thank you.")
    (rating,) = eventually(lambda: site.run(run_id)["feedback"])
    assert (rating["user_id"], rating["rating"], rating["source"]) == (_USER, 1, "user_online")


def test_a_token_rates_only_its_own_run_as_its_own_user_while_it_and_its_key_live(site):
    from joserfc import jwt
    from joserfc.jwk import OctKey

    name, run, other, page = unique("key"), unique("run"), unique("run"), site.client(None)
    key = site.post("/keys", {"name": name, "agents": ["shop"]})["key"]
    site.send({"run_id": run, "user_id": "u", "agent": "shop"})
    site.send({"run_id": other, "user_id": "u", "agent": "bank"})
    site.run(other)

    def token(key=key, run=run, age=0):
        return make_token(digest(key), run, "u", time.time() - age)

    def rate(token, **fields):
        answer = page.post("/feedback", json={"token": token, "rating": "up"} | fields)
        assert answer.headers["access-control-allow-origin"] == "*"
        return answer.status_code

    # Any library for JWTs can make one.
    claims = {"run_id": run, "sub": "u", "exp": time.time() + 60}
    made = jwt.encode({"alg": "HS256"}, claims, OctKey.import_key(digest(key)))
    assert rate(made, run_id=other, user_id="v", source="admin_manual", reason="Good.") == 200
    (rating,) = eventually(lambda: site.run(run)["feedback"])
    assert (rating["user_id"], rating["source"], rating["reason"]) == ("u", "user_online", "Good.")
    assert site.run(other)["feedback"] == []

    moved = token(run=other).rpartition(".")[0] + "." + token().rpartition(".")[2]
    expired, of_a_reader = token(age=LIFETIME_SECONDS + 1), token(key_for(site, "read", "*"))
    for wrong in moved, expired, of_a_reader, token("sj_unknown"), key, "", "é.\0":
        assert rate(wrong) == 401
    assert rate(token(run=other)) == 403
    assert (rate(token(), rating=7), rate(token(), reason="x" * 10_000)) == (422, 413)
    assert site.client(token()).get("/config").status_code == 401

    flooded = token(run=unique("run"))
    assert [rate(flooded) for _ in range(21)] == [200] * 20 + [429]
    assert [rate("forged") for _ in range(21)][-1] == 429
    assert rate(token()) == 200
    site.api.delete("/keys", params={"name": name})
    assert rate(token()) == 401


def test_a_guests_token_is_the_guests():
    turn = Client(api_key="key").turn(agent="shop", user_id="undefined", guest_id="cookie-7")
    assert claims_of(turn.feedback_token)["sub"] == "cookie-7"


def test_a_client_without_a_key_has_no_token_and_raises_nothing():
    assert Client().turn(agent="shop", user_id="u").feedback_token is None
