"""Stored benchmarks and published reports, on a real server and judge."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from splitjudge.cli.evaluate import commands
from splitjudge.control.admin.erasure import erase_user
from splitjudge.control.judging.benchmarks import delete_case, install_cases
from splitjudge.evals import evaluate
from splitjudge.judges.catalogue import catalogue
from splitjudge.schemas.errors import Refusal
from splitjudge.schemas.events import TurnCompleted
from splitjudge.schemas.runs import run_of
from splitjudge.sinks.database import open_database
from splitjudge.sinks.events.turns import store_turns
from splitjudge.sinks.judgments.benchmarks import list_cases
from splitjudge.sinks.totals.fold import Totals
from tests.model_server import ModelServer, error
from tests.stack import eventually, unique

from .endpoint import endpoint

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def server(new_stack, model):
    with new_stack("serve", "judge", mask_emails=True, **model.settings()) as stack:
        eventually(lambda: stack.sql("SELECT 1 FROM processes WHERE models IS NOT NULL"))
        yield stack


@pytest.fixture
def agent():
    return unique("agent")


def create(server, **fields):
    return server.post("/benchmarks", {"action": "create", **fields})


def upload(server, agent, text, filename="cases.csv"):
    names = {"agent": agent, "filename": filename}
    return server.api.post("/benchmarks/import", params=names, content=text)


async def test_built_in_cases_are_installed_once_and_a_deleted_one_stays_deleted(database):
    ids = {case.id for each in catalogue() for case in each.cases}
    async with database.transaction() as db:
        assert {case.id for case in await list_cases(db)} == ids
        await delete_case(db, "test", ids.pop())
        await install_cases(db)
        assert {case.id for case in await list_cases(db)} == ids


def test_a_built_in_case_runs_on_its_prompt_and_touches_no_live_figure(server, model):
    built_in = next(each for each in catalogue() if each.agent == "chatAgent")
    case = built_in.cases[0]
    model.requests.clear()
    [ran] = server.post("/benchmarks/run", {"id": case.id})["cases"]
    assert (ran["result"]["status"], ran["result"]["score"]) == ("scored", 4)
    asked, judged = model.requests
    assert built_in.prompt in asked.text
    assert case.expected_output not in asked.text
    assert case.expected_output in judged.text
    listed = server.get("/benchmarks", agent="chatAgent")["cases"]
    assert [each["result"] for each in listed[:2]] == [ran["result"], None]
    assert server.get(f"/runs/{ran['result']['run_id']}")["run"]["kind"] == "eval-benchmark"
    assert server.get("/runs/compare", agent="chatAgent")["variants"] == []
    assert server.get("/runs/page", agent="chatAgent")["runs"] == []
    assert server.sql("SELECT 1 FROM outbox WHERE topic = 'scores'") == []


def test_an_imported_dataset_runs_on_the_agents_target_by_its_rubric(server, agent):
    dataset = "Question;Ground Truth\ngood;007\nbad;Mail a@example.com"
    assert upload(server, agent, dataset).json() == {"read": 2, "added": 2, "note": ""}
    assert upload(server, agent, dataset).json() == {"read": 2, "added": 0, "note": ""}
    criteria = [{"key": "tone", "description": "Is polite."}]
    server.post("/benchmarks", {"action": "update_rubric", "agent": agent, "criteria": criteria})

    def reply(body):
        return (200, {"answer": "a\x00"}) if body["question"] == "good" else (500, "Oops")

    with endpoint(reply) as url:
        server.apply({"judging": [{"agent": agent, "target_url": url}]})
        good, bad = server.post("/benchmarks/run", {"agent": agent})["cases"]
    assert (good["expected_output"], bad["expected_output"]) == ("007", "Mail [masked]")
    assert (bad["result"]["status"], bad["result"]["score"]) == ("error", None)
    assert "HTTP 500" in bad["result"]["reason"]
    [judgment] = server.get(f"/runs/{good['result']['run_id']}")["judgments"]
    assert judgment["scores"] == {"rubric": 4, "rubric.tone": 4}


async def test_a_live_run_becomes_a_case_that_goes_with_its_user(server, model, agent):
    turn = TurnCompleted(
        run_id=agent, user_id=agent, agent=agent, time=1e9, input="Private?", contexts=["A page."]
    )
    server.apply({"prompts": [{"agent": agent, "name": "a", "content": "Hi.", "default": True}]})
    async with open_database(server.settings) as database:
        async with database.transaction() as db:
            await store_turns(db, [run_of(turn)], Totals())
        case = create(server, run_id=agent, expected_output="No.")
        assert (case["title"], case["source_user_id"]) == ("Private?", agent)
        model.requests.clear()
        server.post("/benchmarks/run", {"id": case["id"]})
        assert model.requests[0].text == "Hi.\nDocument 1:\nA page.\n\nPrivate?"
        await erase_user(database, "test", agent)
    assert server.get("/benchmarks", agent=agent)["cases"] == []
    assert server.sql("SELECT run_id FROM run_texts WHERE input LIKE '%Private?%'") == []


def test_what_cannot_be_done_is_refused_and_changes_nothing(server, model, agent):
    case = create(server, agent=agent, input_prompt="q")
    too_many = "question\n" + "\n".join(map(str, range(1000)))
    model.replies.append(error(401))

    def post(path, **body):
        return server.api.post(path, json=body)

    for response, status, cause in [
        (post("/benchmarks", action="create", agent=agent), 422, "input_prompt"),
        (post("/benchmarks", action="create", agent=agent, input_prompt="q"), 409, "exists"),
        (post("/benchmarks", action="create", run_id="absent"), 404, "no run"),
        (post("/benchmarks", action="delete", id="absent"), 404, "no case"),
        (post("/benchmarks/run"), 422, "give a case's id"),
        (post("/benchmarks/run", id="absent"), 404, "no case"),
        (post("/benchmarks/run", id=case["id"]), 409, "default prompt or a target_url"),
        (post("/benchmarks/run", id=catalogue()[0].cases[0].id), 409, "JUDGE_API_KEY"),
        (upload(server, agent, "remark\na"), 422, "no column is named question"),
        (upload(server, agent, "a", "a.xlsx"), 422, "not an xlsx"),
        (upload(server, agent, too_many), 422, "1,001 cases"),
        (post("/reports", agent=agent), 422, "outcome"),
    ]:
        assert response.status_code == status, response.text
        assert cause in response.text
    assert server.get("/benchmarks", agent=agent)["cases"] == [case]
    server.post("/benchmarks", {"action": "delete", "id": case["id"]})
    assert server.get("/benchmarks", agent=agent)["cases"] == []


async def test_a_report_is_published_with_its_commit(server, agent):
    dataset = [{"question": "a@example.com?", "answer": "a b", "contexts": "a"}]
    Path("cases.json").write_text(json.dumps(dataset))
    for commit, least in (("abc", "0.5"), ("def", "0.6 --publish-text")):
        variables = {"SPLITJUDGE_URL": server.url, "SPLITJUDGE_API_KEY": server.key}
        line = f"cases.json --agent {agent} --min context_overlap={least}"
        CliRunner().invoke(commands, line, env=variables | {"GITHUB_SHA": commit})
    latest, first = server.get("/reports", agent=agent)["reports"]
    assert (latest["blame"], latest["falls"][0]["question"]) == ("generation", "[masked]?")
    assert [(each["question"], each["answer"]) for each in first["falls"]] == [("", None)]
    assert server.get("/reports", agent=agent, before=latest["id"])["reports"] == [first]
    assert [(each["commit"], each["outcome"]) for each in (first, latest)] == [
        ("abc", "passed"),
        ("def", "failed"),
    ]


def test_a_stored_prompt_is_a_target(server, judge, agent, monkeypatch):
    server.apply({"prompts": [{"agent": agent, "name": "terse", "content": "Be terse."}]})
    monkeypatch.setenv("SPLITJUDGE_URL", server.url)
    monkeypatch.setenv("SPLITJUDGE_API_KEY", server.key)
    report = evaluate({"question": ["q"]}, agent=agent, prompt="terse", metrics=["rubric"])
    assert judge.requests[0].text == "Be terse.\nq"
    assert (report.target, report.metrics["rubric"].mean) == ("prompt terse, version 1", 4)
    with pytest.raises(Refusal, match="no prompt named long; it has terse"):
        evaluate({"question": ["q"]}, agent=agent, prompt="long")
