"""The packed client against the real roles. Its own suite is in clients/typescript/test."""

import json
import re
import subprocess

import pytest

from splitjudge.policy.config_file import read_config
from splitjudge.schemas.config.served import ServingConfig
from splitjudge.sdk import Client
from tests.clients.conftest import PACKAGE, ROOT
from tests.sdk.scripted import Scripted
from tests.stack import eventually, unique

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples" / "typescript"


def launch(stack, **plan):
    """An experiment with three variants. Its agent has the same name."""
    name = unique("agent")
    chat = [{"role": "system", "content": "도와줘 {{ user }}"}, {"role": "user", "content": "{x}"}]
    prompts = {
        "plain": {"content": "Help {{user}}.", "default": True},
        "emoji": {"content": "😀 {{user}} {{order}}"},
        "chat": {"messages": chat},
    }
    variants = [
        {"label": label, "weight": weight, "prompts": {name: label}}
        for label, weight in zip(prompts, (50, 33.3, 16.7), strict=True)
    ]
    stack.apply(
        {
            "prompts": [{"agent": name, "name": n, **each} for n, each in prompts.items()],
            "experiments": [{"id": name, "primary": "rating", "variants": variants, **plan}],
        }
    )
    return name


def settings(stack):
    return {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": stack.key}


def run_typescript(project, stack, source):
    """Checks a program against the package's types, and runs it."""
    # A busy machine must not turn a lookup into a fallback.
    patient = source.replace("new Client()", "new Client({ deadlineMs: 60_000 })")
    (project.folder / "main.ts").write_text(patient)
    options = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
    project.run(PACKAGE / "node_modules" / ".bin" / "tsc", *options, "main.ts")
    return project.run("node", "--import", "tsx", "main.ts", **settings(stack))


@pytest.fixture(scope="module")
def examples(stack):
    stack.apply(
        read_config(EXAMPLES / "splitjudge.yaml").model_dump(mode="json", exclude_unset=True)
    )


def last_run(stack, agent):
    query = "SELECT run_id FROM runs WHERE agent = %s AND user_id = 'customer-1' ORDER BY time"
    return stack.run(stack.sql(query, agent)[-1]["run_id"])


def wait_for_ship(stack, experiment):
    def is_shipping():
        verdict = stack.get(f"/experiments/{experiment}/results")["verdict"]
        assert (verdict["decision"], verdict["variant"]) == ("ship", "dates"), verdict
        return True

    eventually(is_shipping)


def test_the_langgraph_example_reaches_a_verdict(project, stack, examples):
    run_typescript(project, stack, (EXAMPLES / "langgraph.ts").read_text())
    stack.drain()
    wait_for_ship(stack, "orders-dates")
    found = last_run(stack, "orders")
    assert (len(found["feedback"]), len(found["spans"])) == (1, 1)
    assert found["run"]["variables"] == {"customer": "Ada"}
    assert found["run"]["tool_calls"][0]["arguments"] == {"order": 7}


def test_the_vercel_example_reaches_a_verdict(project, stack, examples):
    run_typescript(project, stack, (EXAMPLES / "vercel-ai.ts").read_text())
    stack.drain()
    wait_for_ship(stack, "refunds-dates")
    run = last_run(stack, "refunds")["run"]
    assert run["output"].startswith("Your refund arrives")
    assert (run["status"], run["input_tokens"], run["cached_tokens"]) == ("ok", 100, 40)


def test_the_manual_s_program_runs(project, stack):
    manual = (ROOT / "docs" / "typescript.md").read_text()
    agent = unique("agent")
    source = re.findall(r"```ts\n(.*?)```", manual, re.DOTALL)[0]
    run_typescript(project, stack, source.replace('"support"', f'"{agent}"'))
    [row] = eventually(lambda: stack.sql("SELECT run_id FROM runs WHERE agent = %s", agent))
    assert "working days" in stack.run(row["run_id"])["run"]["output"]
    eventually(lambda: stack.run(row["run_id"])["feedback"])


SERVE_ALL = """
const logger = { warn() {} };
const client = new Client({ url: given.url, apiKey: given.key, deadlineMs: 60_000, logger });
const served = [];
for (const [userId, plan] of given.users) {
  const prompt = await client.prompt(given.agent, { userId, attributes: { plan } });
  served.push([prompt.variant, prompt.renderMessages({ user: userId, order: { n: [1, null] } })]);
}
await client.close(0);
console.log(JSON.stringify(served));
"""


def served_by_both(project, url, key, agent, users):
    given = {"url": url, "key": key, "agent": agent, "users": users}
    by_typescript = json.loads(project.run(*project.node(SERVE_ALL, given)))
    client, by_python = Client(url, key, deadline=60), []
    for user, plan in users:
        prompt = client.prompt(agent, user, attributes={"plan": plan})
        messages = prompt.render_messages(user=user, order={"n": [1, None]})
        by_python.append([prompt.variant, messages])
    client.close(0)
    assert by_typescript == by_python
    return by_python


def test_both_clients_serve_ten_thousand_users_alike(project, stack):
    agent = launch(stack, exposure=80, audience={"plan": ["pro", "팀"]})
    stems = ["user-", "김민준", "😀", "ann👩‍👩‍👧@example.com", "x" * 300, "{{order}}"]
    ids = [f"{stems[n % 7]}{n}" if n % 7 < len(stems) else n for n in range(10_000)]
    users = [[each, ("pro", "팀", "pro", "free", "pro")[n % 5]] for n, each in enumerate(ids)]
    # With every lookup failing, each client has to draw by itself.
    away = Scripted()
    away.config = ServingConfig(**stack.get("/config"))
    away.faults = {"resolve": 503}
    try:
        drawn = served_by_both(project, away.url, "", agent, users)
    finally:
        away.stop()
    assert {variant for variant, _ in drawn} == {None, "plain", "emoji", "chat"}
    assert served_by_both(project, stack.url, stack.key, agent, users[:100]) == drawn[:100]


PRINT_CHANGES = """
const client = new Client({ url: given.url, apiKey: given.key, deadlineMs: 60_000 });
for (let last; ; await new Promise((wake) => setTimeout(wake, 20))) {
  const { name, variant } = await client.prompt(given.agent, { userId: "u1" });
  if (last !== `${name} ${variant}`) console.log((last = `${name} ${variant}`));
}
"""


def test_a_move_and_a_rollback_reach_a_running_client(project, stack):
    agent = launch(stack, seed="fixed")
    move = {"user_id": "u1", "agent": agent}
    stack.post("/assignments", move | {"target_variant_id": f"{agent}/emoji"})
    program = project.node(PRINT_CHANGES, {"url": stack.url, "key": stack.key, "agent": agent})
    with subprocess.Popen(
        program, cwd=project.folder, stdout=subprocess.PIPE, text=True
    ) as running:
        try:
            assert next(running.stdout) == "emoji emoji\n"
            stack.post("/assignments", move | {"target_variant_id": f"{agent}/chat"})
            assert next(running.stdout) == "chat chat\n"
            stack.post(f"/experiments/{agent}", {"action": "disable_variant", "variant": "chat"})
            assert next(running.stdout) == "plain null\n"
        finally:
            running.kill()


REPORT_ALL = """
const client = new Client({ environment: "staging" });
const ids = { agent: given, userId: given };
client.turn({
  ...ids, runId: given, time: new Date(Date.now() - 1000), input: { q: "half \\ud83d" },
  history: [{ role: "user", content: [{ type: "text", text: "before" }] }],
  toolCalls: [{ name: "find", arguments: { order: 7 }, error: new Error("gone") }],
  modelCalls: [{ model: "a", costUsd: 0.25 }, { model: "b", costUsd: 0.5 }],
  variables: { documents: ["doc"] }, metrics: { resolved: true }, tags: { tier: 2 },
}).end();
client.turn({ ...ids, runId: `${given}-long`, output: "😀".repeat(400_000) }).end();
client.score({ runId: given, metric: "resolved", value: 1 });
client.feedback({ runId: given, userId: given, rating: "none" });
client.outcome({ userId: given, metric: "revenue", value: -4.5, outcomeId: given });
"""


def test_what_it_reports_is_stored_by_the_time_that_it_exits(project, stack):
    name = unique("agent")
    project.run(*project.node(REPORT_ALL, name), **settings(stack))
    expected = {
        "input": '{"q":"half \ufffd"}',
        "environment": "staging",
        "cost_usd": 0.75,
        "tags": {"tier": "2"},
        "variables": {"documents": ["doc"]},
        "history": [{"role": "user", "content": "before"}],
    }
    run = stack.run(name)["run"]
    assert {field: run[field] for field in expected} == expected
    assert run["tool_calls"][0]["error"] == "Error: gone"
    assert stack.run(f"{name}-long")["run"]["trimmed"]
    query = "SELECT value, environment FROM outcomes WHERE outcome_id = %s"
    assert eventually(lambda: stack.sql(query, name)) == [{"value": -4.5, "environment": "staging"}]


ASK_OPENFEATURE = """
import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OpenFeature } from "@openfeature/server-sdk";
const headers = { Authorization: `Bearer ${given.key}` };
await OpenFeature.setProviderAndWait(new OFREPProvider({ baseUrl: given.url, headers }));
const user = { targetingKey: "김😀" };
const flag = await OpenFeature.getClient().getObjectDetails(given.agent, {}, user);
console.log(JSON.stringify([flag.variant, flag.value]));
"""


def test_openfeature_s_own_provider_gets_the_variant(project, stack):
    agent = launch(stack)
    given = {"url": stack.url, "key": stack.key, "agent": agent}
    variant, value = json.loads(project.run(*project.node(ASK_OPENFEATURE, given)))
    assert value == stack.post("/assignments/resolve", {"user_id": "김😀", "agent": agent})
    assert variant and variant == value["variant"]
