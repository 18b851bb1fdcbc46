"""The path from a rollback to a restart, and the exports and reports on the way."""

import json

import pandas
import pytest

from splitjudge.evals import evaluate
from splitjudge.local.roles import ROLES
from splitjudge.schemas.errors import Refusal
from splitjudge.sdk import Client
from tests.model_server import ModelServer
from tests.stack import eventually

from .pages import as_a_client, blocks, follow

pytestmark = pytest.mark.slow

PAGE = "Returns are free within thirty days."
CONFIG = {
    "prompts": [
        {"agent": "support", "name": "plain", "content": "Help {{customer}}.", "default": True},
        {"agent": "support", "name": "terse", "content": "Answer {{customer}} in one sentence."},
    ],
    "judging": [{"agent": "support", "evaluators": ["context_overlap"], "sample_rate": 1}],
    "experiments": [
        {
            "id": "tone",
            "primary": "context_overlap",
            "min_users": 20,
            "auto_rollback": True,
            "guardrails": [{"metric": "context_overlap", "margin": 0.1}],
            "variants": [
                {"label": each, "prompts": {"support": each}} for each in ("plain", "terse")
            ],
        }
    ],
}


@pytest.fixture(scope="module")
def rolled_back(new_stack):
    with new_stack(*ROLES, mask_emails=True) as stack:
        stack.apply(CONFIG)
        with Client(url=stack.url, api_key=stack.key, deadline=30) as client:
            for number in range(120):
                prompt = client.prompt("support", user_id=f"u{number}", fallback="Help.")
                prompt.render(customer=f"Customer {number}")
                with client.turn(prompt, input=f"=Return {number}, for a@example.com?") as turn:
                    turn.contexts = [PAGE]
                    turn.output = "Nope." if prompt.variant == "terse" else PAGE
                    turn.output += " Thanks." * (number % 2)
        eventually(lambda: stack.get("/experiments/tone/results")["variants"][1]["disabled"])
        eventually(lambda: len(stack.sql("SELECT FROM scores")) == 120)
        yield stack


def export(stack, subject, file, *options):
    stack.cli("export", subject, "--out", file, *options)
    return {".csv": pandas.read_csv, ".parquet": pandas.read_parquet}.get(
        file.suffix, lambda file: pandas.read_json(file, lines=True)
    )(file)


def test_users_are_the_same_in_every_format(rolled_back, tmp_path):
    first, *others = (
        export(rolled_back, "users", tmp_path / f"users.{suffix}", "--experiment", "tone")
        for suffix in ("csv", "jsonl", "parquet")
    )
    assert len(first) == 120
    for other in others:
        pandas.testing.assert_frame_equal(first, other, check_dtype=False)


def test_exports_are_masked_and_stay_text(rolled_back, tmp_path):
    runs = export(rolled_back, "runs", tmp_path / "runs.csv", "--user-id", "u7")
    assert list(runs.input) == ["'=Return 7, for [masked]?"]
    ids = set()
    for suffix in ("csv", "jsonl", "parquet"):
        export(rolled_back, "cases", file := tmp_path / f"cases.{suffix}", "--user-id", "u7")
        [case] = evaluate(file, cache=None).cases
        assert case.question == "=Return 7, for [masked]?"
        ids.add(case.id)
    assert len(ids) == 1


def test_a_branch_keeps_its_latest_passed_report_as_the_baseline(
    rolled_back, tmp_path, monkeypatch
):
    def gate(answer, branch, *options, status=0):
        rows = [{"question": f"q{n}", "answer": answer, "contexts": [PAGE]} for n in range(5)]
        (tmp_path / "rag.json").write_text(json.dumps(rows))
        line = "eval", tmp_path / "rag.json", "--cache", tmp_path, *options
        rolled_back.cli(*line, status=status, GITHUB_REF_NAME=branch, **as_a_client(rolled_back))
        [latest] = rolled_back.get("/reports", agent="rag", limit=1)["reports"]
        return rolled_back.get(f"/reports/{latest['id']}")

    first = gate(PAGE, "main")
    assert (first["branch"], first["cases"][0]["scores"]) == ("main", {"context_overlap": 1})
    assert PAGE not in json.dumps(first)
    assert (
        gate("Mail a@example.com", "idea", "--publish-text")["cases"][0]["answer"]
        == "Mail [masked]"
    )
    for _ in range(2):
        gate("Nope.", "main", "--baseline", "branch:main", status=1)
    for name, value in as_a_client(rolled_back).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Refusal, match="the branch other has published no passed report"):
        evaluate(tmp_path / "rag.json", baseline="branch:other")
    late = rolled_back.api.post("/reports", json=first | {"time": "9999-12-31T23:59:59-12:00"})
    assert (late.status_code, "future" in late.text) == (422, True)


def test_the_page_leads_from_a_rollback_to_a_restart(rolled_back, tmp_path):
    with ModelServer(lambda request: PAGE if "Quote" in request.text else "Nope.") as model:
        variables = as_a_client(rolled_back) | model.env()
        steps = blocks("docs/recipes/fix.md")[3:] + blocks("docs/exports.md")
        found, _, replayed, *_, recomputed = follow(steps, tmp_path, variables)
    assert '"output":"Nope.' in found
    assert PAGE not in found.replace(f'"contexts":["{PAGE}"]', "")
    assert "Passed" in replayed
    compared = rolled_back.get("/experiments/tone/results")["comparisons"]
    [effect] = (each["difference"] for each in compared if each["metric"] == "context_overlap")
    assert float(recomputed) == pytest.approx(effect, abs=1e-12)
    failed = rolled_back.sql("SELECT variables FROM analytics.runs WHERE variant = 'terse'")
    assert {each.body["messages"][0]["content"] for each in model.requests} == {
        f"Answer {run['variables']['customer']} in one sentence. Quote the documents."
        for run in failed
    }
    assert rolled_back.get("/reports", agent="support")["reports"][0]["outcome"] == "passed"
    assert rolled_back.get("/experiments/tone-2/results")["verdict"]["decision"] == "wait"
