import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from splitjudge.cli.evaluate import commands
from splitjudge.evals import evaluate
from splitjudge.schemas.errors import Refusal
from tests.model_server import ModelServer, error

from .endpoint import endpoint

EXAMPLE = Path(__file__).parents[2] / "examples" / "rag"
AGENT = "cases.csv --target agent:answer"


@pytest.fixture(autouse=True)
def example(in_a_scratch_folder, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)


def run(line):
    return CliRunner().invoke(commands, line.split(), catch_exceptions=False)


def report(name="report.json"):
    return json.loads(Path(name).read_bytes())


@pytest.mark.parametrize(
    "gate", ["--baseline baseline.json", "--min retrieval_recall=0.9 --min context_overlap=0.9"]
)
@pytest.mark.parametrize(
    ("target", "status", "blame"),
    [
        ("agent:answer", 0, None),
        ("broken:retriever", 1, "retrieval"),
        ("broken:generator", 1, "generation"),
    ],
)
def test_the_example_is_gated_and_the_broken_side_is_blamed(gate, target, status, blame):
    assert run(f"{AGENT} --json baseline.json").exit_code == 0
    result = run(f"cases.csv --target {target} {gate} --json report.json --markdown out/pr.md")
    assert (result.exit_code, report()["blame"], report()["format"]) == (status, blame, 1)
    headline = f"Failed: {blame} is to blame" if blame else "Passed"
    assert result.stdout.splitlines()[-1] == headline
    assert headline in Path("out/pr.md").read_text()


def test_a_dead_judge_exits_3_and_still_writes_its_files(monkeypatch):
    with ModelServer() as dead:
        for name, value in (dead.env() | {"SPLITJUDGE_JUDGE_ATTEMPTS": "1"}).items():
            monkeypatch.setenv(name, value)
    result = run(f"{AGENT} --metrics rubric,context_overlap --junit junit.xml")
    assert result.exit_code == 3
    assert "the judge is unavailable" in result.stdout
    assert ElementTree.parse("junit.xml").find("testsuite").get("errors") == "1"


@pytest.mark.parametrize(
    ("flag", "status", "tag"), [("", 0, "skipped"), ("--strict", 1, "failure")]
)
def test_inconclusive_warns_unless_strict(flag, status, tag):
    Path("old.csv").write_text("question,answer,contexts\nq,a,a\nr,b,a\ns,a,a")
    Path("new.csv").write_text("question,answer,contexts\nq,b,a\nr,a,a\ns,a,a")
    run("old.csv --json baseline.json")
    result = run(f"new.csv --baseline baseline.json --junit junit.xml {flag}")
    assert result.exit_code == status
    assert "warning, inconclusive" in result.stdout
    assert ElementTree.parse("junit.xml").find(f".//{tag}") is not None


def test_a_mean_that_fell_past_the_margin_fails_however_few_the_cases():
    Path("old.csv").write_text("question,answer,contexts\nq,a,a\nr,a,a\ns,a,a")
    Path("new.csv").write_text("question,answer,contexts\nq,b,a\nr,b,a\ns,a,a")
    run("old.csv --json baseline.json")
    result = run("new.csv --baseline baseline.json --junit junit.xml --markdown pr.md")
    assert result.exit_code == 1
    failure = ElementTree.parse("junit.xml").find(".//failure")
    assert "the mean fell by more than 0.05: -0.667" in failure.get("message")
    assert "Failed: generation is to blame" in Path("pr.md").read_text()
    assert evaluate("new.csv", baseline="baseline.json").outcome == "failed"
    assert run("new.csv --baseline baseline.json --margin 0.7").exit_code == 0


@pytest.mark.parametrize("target", ["", "--target leaky:answer"])
def test_no_text_leaves_the_build_unless_it_is_asked_for(target, judge, monkeypatch):
    Path("leaky.py").write_text("def answer(case): raise ValueError(case['question'])")
    Path("own.csv").write_text("question,answer,contexts\nPRIVATE q,PRIVATE a,PRIVATE c")
    judge.script = lambda request: error(400, "PRIVATE") if "PRIVATE" in request.text else None
    posted = []
    with endpoint(lambda body: (200, posted.append(json.dumps(body)) or {})) as url:
        monkeypatch.setenv("SPLITJUDGE_URL", url)
        monkeypatch.setenv("SPLITJUDGE_API_KEY", "key")
        for flag in ("", "--publish-text"):
            run(f"own.csv {target} --metrics rubric,context_overlap --min rubric=3 {flag}")
    assert ["PRIVATE" in each for each in posted] == [False, True]
    assert json.loads(posted[0])["falls"][0]["score"] < 1.5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("cases.csv", "no answer or contexts column"),
        ("cases.csv --target agent.py:answer", "neither"),
        ("cases.csv --target localhost:8000", "neither"),
        ("cases.csv --target agent:absent", "cannot import"),
        ("cases.csv --target agent:PASSAGES", "not a function"),
        ("cases.csv --target ftp://127.0.0.1", "a target's URL"),
        ("cases.csv --prompt terse", "needs its agent's name"),
        (f"{AGENT} --min context_overlap", "metric=number"),
        (f"{AGENT} --min context_overlap=80", "from 0 to 1"),
        (f"{AGENT} --min context_overlap=nan", "minimums.context_overlap"),
        (f"{AGENT} --min faithfullness=1", "did you mean faithfulness"),
        (f"{AGENT} --min rubric=4", "SPLITJUDGE_JUDGE_MODEL"),
        (f"{AGENT} --repeats 0", "repeats"),
        (f"{AGENT} --margin 0.1", "give the baseline"),
        (f"{AGENT} --baseline cases.csv", "the baseline cases.csv: not valid JSON"),
        (f"{AGENT} --baseline later.json", "its format is 2"),
        (f"{AGENT} --rubric later.json", "the rubric: id"),
        (f"{AGENT} --json cases.csv", "is the dataset"),
        (f"{AGENT} --junit cases.csv/junit.xml", "cannot write"),
    ],
)
def test_bad_usage_is_refused_with_its_cause(line, cause):
    Path("later.json").write_text('{"format": 2}')
    with pytest.raises(Refusal, match=cause):
        run(line)


def test_a_configuration_file_gives_the_agents_rubric(judge):
    Path("config.yaml").write_text(
        "rubrics: [{id: rubric_help, criteria: [{key: tone, description: Is polite.}]}]"
    )
    run(f"{AGENT} --metrics rubric --agent help --rubric config.yaml --json report.json")
    assert report()["metrics"]["rubric.tone"] == {"mean": 4, "scored": 20, "total": 20}


@pytest.mark.parametrize(("least", "status"), [(0.9, 0), (1, 1)])
def test_a_failure_to_publish_changes_no_exit_status(least, status, monkeypatch):
    with endpoint(lambda body: (503, "Away")) as url:
        monkeypatch.setenv("SPLITJUDGE_URL", url)
        monkeypatch.setenv("SPLITJUDGE_API_KEY", "key")
        refused = run(f"{AGENT} --min retrieval_recall={least}")
    for result in (refused, run(f"{AGENT} --min retrieval_recall={least}")):
        assert result.exit_code == status
        assert "warning: the report was not published" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("target", "status"), [("broken:generator", 1), ("broken:absent", 2)])
def test_the_installed_command_finds_a_target_in_the_current_folder(target, status):
    command = [Path(sys.executable).with_name("splitjudge"), "eval", "cases.csv"]
    done = subprocess.run([*command, "--target", target, "--min", "context_overlap=0.9"])
    assert done.returncode == status
