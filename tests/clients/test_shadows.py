"""Both clients run a shadow experiment on the real roles, and no released client serves one."""

import json

import pytest

from splitjudge.sdk import Client
from tests.clients.test_serving import RELEASED, USERS, server, start  # noqa: F401
from tests.stack import eventually, unique

pytestmark = pytest.mark.slow

FACT = "Refunds reach your card within five working days."
# By prompt, and then by how hard the question is.
ANSWERS = {
    "Guess.": [f"{FACT} Elephants juggle.", "Elephants juggle. Refunds reach nobody."],
    "Quote.": [FACT, f"{FACT} Elephants juggle happily."],
}
TYPESCRIPT = """
const client = new Client({ url: given.url, apiKey: given.key, deadlineMs: 60_000 });
const served = [];
const answer = (prompt, fields, n) =>
  client.turn(prompt, { input: "When?", contexts: [given.fact], costUsd: 1, ...fields }, (turn) => {
    turn.output = given.answers[prompt.content][n % 2];
    return turn.runId;
  });
for (let n = 0; n < 120; n++) {
  const prompt = await client.prompt(given.agent, { userId: `user-${n}` });
  const shadowOf = await answer(prompt, {}, n);
  for (const candidate of prompt.shadows) await answer(candidate, { shadowOf }, n);
  const shown = ({ content, params, experiments }) => [content, params, experiments];
  served.push([prompt, ...prompt.shadows].map(shown));
}
await client.close();
console.log(JSON.stringify(served));
"""


def launch(stack):
    """The control is not the default, and a live experiment runs beside it."""
    name = unique("agent")
    prompts = {"default": "Help.", "guess": "Guess.", "quote": "Quote."}
    variants = [{"label": each, "prompts": {name: each}} for each in ("guess", "quote")]
    plan = {"primary": "context_overlap", "min_users": 20, "min_duration": 0}
    models = [{"label": each, "params": {"model": each}} for each in ("large", "small")]
    stack.apply(
        {
            "prompts": [
                {"agent": name, "name": each, "content": text, "default": each == "default"}
                for each, text in prompts.items()
            ],
            "judging": [{"agent": name, "evaluators": ["context_overlap"], "sample_rate": 1}],
            "experiments": [
                {"id": name, "shadow": 50, "seed": "shadows", "variants": variants, **plan},
                {"id": f"{name}-model", "agent": name, "primary": "rating", "variants": models},
            ],
        }
    )
    return name


def by_python(stack, agent):
    with Client(stack.url, stack.key, deadline=60) as client:

        def answer(prompt, number, **fields):
            with client.turn(prompt, input="When?", contexts=[FACT], cost_usd=1, **fields) as turn:
                turn.output = ANSWERS[prompt.content][number % 2]
            return turn.run_id

        for number in range(120):
            prompt = client.prompt(agent, f"user-{number}")
            run_id = answer(prompt, number)
            for candidate in prompt.shadows:
                answer(candidate, number, shadow_of=run_id)
            yield [
                [each.content, each.params, each.experiments] for each in (prompt, *prompt.shadows)
            ]


@pytest.mark.parametrize("client", ["python", "typescript"])
def test_a_shadow_experiment_reaches_its_verdict_and_goes_live(request, stack, client):
    agent = launch(stack)
    if client == "python":
        served = list(by_python(stack, agent))
    else:
        project = request.getfixturevalue("project")
        given = {"url": stack.url, "key": stack.key, "agent": agent, "answers": ANSWERS}
        served = json.loads(project.run(*project.node(TYPESCRIPT, given | {"fact": FACT})))
    assert {live[0] for live, *_ in served} == {"Guess."}
    for number, own in enumerate(served[:20]):
        told = stack.post("/assignments/resolve", {"agent": agent, "user_id": f"user-{number}"})
        listed = (told, *told["shadows"])
        assert own == [[e["prompt"]["content"], e["params"], e["experiments"]] for e in listed]
    shadowed = sum(len(each) - 1 for each in served)
    assert 45 < shadowed < 75
    stack.drain()

    def verdict():
        results = stack.get(f"/experiments/{agent}/results")
        scored = [
            each["judging"].get("context_overlap", {}).get("scored") for each in results["variants"]
        ]
        assert (scored, results["verdict"]["decision"]) == ([shadowed] * 2, "ship")
        return results

    results = eventually(verdict)
    assert "No user saw quote" in results["verdict"]["reason"]
    assert results["variants"][1]["shadow_cost_usd"] == shadowed
    total = stack.get("/runs/compare", agent=agent)["total"]
    assert (total["runs"], total["cost_usd"]) == (120, 120)
    beside = stack.get(f"/experiments/{agent}-model/results")
    assert sum(each["turns"] for each in beside["variants"]) == 120
    if client == "python":
        told = stack.cli("experiments", "go-live", agent, SPLITJUDGE_URL=stack.url).stdout
        assert f"Started {agent}-live" in told
    else:
        stack.post(f"/experiments/{agent}", {"action": "go_live"})
    live = [stack.post("/assignments/resolve", {"agent": agent, "user_id": e}) for e in USERS]
    assert {each["prompt"]["name"] for each in live} == {"guess", "quote"}
    assert not any(each["shadows"] for each in live)


@pytest.mark.parametrize("start", RELEASED, indirect=True)
def test_a_released_client_serves_everyone_the_control(stack, start):  # noqa: F811
    agent = launch(stack)
    stack.post(f"/experiments/{agent}-model", {"action": "end"})
    assert set(start(agent)(USERS).values()) == {(None, "guess")}
    assert not stack.sql("SELECT FROM assignments WHERE experiment = %s", agent)


FORGETFUL = """
const client = new Client({ url: given.url, apiKey: given.key, deadlineMs: 60_000 });
const { shadows } = await client.prompt(given.agent, { userId: given.user });
client.turn(shadows[0]).end();
await client.close();
"""


def test_a_shadow_without_its_live_turns_id_is_still_no_live_turn(stack, project):
    agent = launch(stack)
    with Client(stack.url, stack.key, deadline=60) as client:
        prompt = next(each for user in USERS if (each := client.prompt(agent, user)).shadows)
        with client.turn(prompt.shadows[0]):
            pass
    given = {"url": stack.url, "key": stack.key, "agent": agent, "user": prompt.user_id}
    project.run(*project.node(FORGETFUL, given))
    query = "SELECT kind FROM runs WHERE agent = %s"
    eventually(lambda: stack.sql(query, agent) == [{"kind": "shadow"}] * 2)
