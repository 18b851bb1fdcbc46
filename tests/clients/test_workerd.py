"""The packed client on Cloudflare's own runtime, where a request's work ends with the request."""

import json
import subprocess
from contextlib import suppress

import httpx
import pytest

from splitjudge.local.ports import free_port
from tests.clients.conftest import PACKAGE
from tests.clients.test_typescript import launch
from tests.stack import eventually, unique

pytestmark = pytest.mark.slow

WORKER = """
import { Client } from "./index.js";
import { PACE } from "./serving/serving.js";

Object.assign(PACE, { refreshMs: 100, staleMs: 400 });
const real = fetch;
let watch = () => {};
globalThis.fetch = async (url, options) => {
  watch(url);
  await scheduler.wait(80);
  return real(url, options);
};
const client = new Client({ url: "http://splitjudge", apiKey: KEY, deadlineMs: 60_000 });

async function work({ agent, userId, runId, stay }) {
  const prompt = await client.prompt(agent, { userId });
  if (runId) client.turn(prompt, { runId }).end();
  const sent = runId && (await client.flush(60_000));
  for (; stay; await scheduler.wait(20)) await client.prompt(agent, { userId });
  return { variant: prompt.variant, sent };
}

export default {
  async fetch(request) {
    const asked = await request.json();
    const cut = new Promise((end) => {
      watch = (url) => {
        if (asked.away) throw new Error("away");
        if (url.endsWith(asked.endDuring)) end({ cut: true });
      };
    });
    return Response.json(await Promise.race([cut, work(asked)]));
  },
};
"""

CONFIG = """
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "server", external = (address = "%(server)s", http = ())),
    (name = "agent", worker = (
      modules = [%(modules)s], compatibilityDate = "2025-01-01", globalOutbound = "server"
    )),
  ],
  sockets = [(name = "http", address = "%(address)s", http = (), service = "agent")]
);
"""


@pytest.fixture
def ask(project, stack):
    dist = project.folder / "node_modules" / "splitjudge" / "dist"
    (project.folder / "worker.js").write_text(WORKER.replace("KEY", json.dumps(stack.key)))
    files = {"worker.js": project.folder / "worker.js"}
    files |= {file.relative_to(dist): file for file in dist.rglob("*.js")}
    modules = ", ".join(
        f'(name = "{name}", esModule = embed "{file.relative_to(project.folder)}")'
        for name, file in files.items()
    )
    address, server = f"127.0.0.1:{free_port()}", stack.url.removeprefix("http://")
    config = project.folder / "workerd.capnp"
    config.write_text(CONFIG % {"server": server, "modules": modules, "address": address})
    # The package's own command is a wrapper, whose end would leave the server running.
    binary = project.run("node", "-p", f"require('{PACKAGE}/node_modules/workerd').default").strip()

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.post(f"http://{address}", json={"agent": "none"}, timeout=60).is_success

    with subprocess.Popen([binary, "serve", config]) as running:
        try:
            eventually(is_up)
            yield lambda **asked: httpx.post(f"http://{address}", json=asked, timeout=30).json()
        finally:
            running.kill()


@pytest.fixture
def agent(stack):
    """Its user u1 has the variant `chat`, which is not their draw."""
    name = launch(stack, seed="fixed")
    assert stack.post("/assignments/resolve", {"user_id": "u1", "agent": name})["variant"] != "chat"
    stack.post("/assignments", {"user_id": "u1", "cohort_label": f"{name}/chat"})
    return name


def test_a_rollback_comes_after_a_request_ended_during_a_refresh(stack, agent, ask):
    user = {"agent": agent, "userId": "u1"}
    assert ask(**user)["variant"] == "chat"
    assert ask(**user, stay=True, endDuring="config") == {"cut": True}
    stack.post(f"/experiments/{agent}", {"action": "disable_variant", "variant": "chat"})
    eventually(lambda: ask(**user)["variant"] is None)


def test_lookups_go_on_after_requests_ended_during_theirs(agent, ask):
    for user in ["u1", *range(10)]:
        assert ask(agent=agent, userId=user, endDuring="resolve") == {"cut": True}
    assert ask(agent=agent, userId="u1")["variant"] == "chat"


def test_a_provisional_draw_gives_way_with_no_background_to_settle_it(agent, ask):
    assert ask(agent=agent, userId="u1", away=True)["variant"] != "chat"
    eventually(lambda: ask(agent=agent, userId="u1")["variant"] == "chat")


def test_events_are_sent_after_a_request_ended_while_it_sent_them(stack, agent, ask):
    user, runs = {"agent": agent, "userId": "u1"}, [unique("run") for _ in range(2)]
    assert ask(**user, runId=runs[0], endDuring="events") == {"cut": True}
    assert ask(**user, runId=runs[1]) == {"variant": "chat", "sent": True}
    assert [stack.run(run)["run"]["variant"] for run in runs] == ["chat", "chat"]
