"""The recipes that need a server, each followed as it is written."""

import pytest

from splitjudge.local.roles import ROLES
from tests.model_server import ModelServer
from tests.stack import eventually

from .pages import ROOT, as_a_client, blocks, follow

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack(new_stack):
    with new_stack(*ROLES) as stack:
        yield stack


@pytest.fixture
def cook(stack, tmp_path):
    def cook(recipe):
        # On a busy machine, a client would serve its fallback.
        steps = [
            (language, text.replace("Client(", "Client(deadline=60, "))
            for language, text in blocks(f"docs/recipes/{recipe}.md")
        ]
        return follow(steps, tmp_path, as_a_client(stack))

    return cook


@pytest.mark.parametrize(
    ("recipe", "experiment", "reason"),
    [
        pytest.param("cheaper-model", "cheaper", "Ship small: 94% cheaper", marks=pytest.mark.long),
        pytest.param("new-retriever", "retriever", "Ship vectors", marks=pytest.mark.long),
        pytest.param("shadow", "unseen", "Ship citing", marks=pytest.mark.long),
        ("organisations", "teams", "Ship planner"),
        ("revenue", "upsell", "Ship bundles: revenue is better by 6 (between 2.39 and 9.61)."),
        ("segments", "brevity", 'helpfulness is worse in brief where language is "de".'),
    ],
)
def test_a_recipe_leads_to_the_verdict_that_it_names(cook, stack, recipe, experiment, reason):
    assert reason in " ".join((ROOT / f"docs/recipes/{recipe}.md").read_text().split())
    cook(recipe)
    results = f"/experiments/{experiment}/results"
    eventually(lambda: reason in stack.get(results)["verdict"]["reason"])


@pytest.mark.parametrize("recipe", ["guests", "staging", "several-experiments"])
def test_a_recipes_own_assertions_hold(cook, recipe):
    assert any("assert " in text for _, text in blocks(f"docs/recipes/{recipe}.md"))
    cook(recipe)


def test_a_rollout_starts_on_its_first_step(cook, stack):
    cook("rollout")
    rollout = stack.get("/experiments/billing-tone/results")["rollout"]
    assert (rollout["exposure"], rollout["waiting_for"]) == (5, ["hold", "min_users"])


@pytest.mark.long
def test_the_alert_fires(cook, stack):
    cook("alert")
    [alert] = eventually(lambda: stack.get("/alerts", agent="search")["alerts"])
    assert (alert["metric"], alert["state"]) == ("latency_ms", "firing")


@pytest.mark.long
def test_a_new_prompt_has_a_rubric_that_the_judge_takes(stack, tmp_path):
    _name_the_model, *steps = blocks("docs/recipes/new-prompt.md")
    with ModelServer() as model:
        [printed] = follow(steps, tmp_path, stack.variables | model.env())
    assert "warmth (running): wait" in printed
    assert any("5 solves the problem" in str(request.body) for request in model.requests)


def test_the_page_on_prompts_records_its_variables(stack, tmp_path):
    (_, file), program = blocks("docs/prompts.md")
    (tmp_path / "prompts.yaml").write_text(file)
    stack.cli("apply", tmp_path / "prompts.yaml")
    follow([program], tmp_path, as_a_client(stack))
    query = "SELECT run_id FROM runs WHERE agent = 'helpdesk' AND user_id = 'u1'"
    [run] = eventually(lambda: stack.sql(query))
    assert stack.run(run["run_id"])["run"]["variables"]["customer"] == "Ada"
