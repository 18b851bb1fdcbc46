"""Plug-ins, found as an installed package's are, and run in real processes."""

import tomllib
from pathlib import Path

import pytest

from splitjudge.control.experiments.launch import launch
from splitjudge.control.judging.panels import Sampler
from splitjudge.control.verdicts.rounds import current_results
from splitjudge.evals import Refusal, evaluate
from splitjudge.judges.evaluators import plugins
from splitjudge.judges.judge import Judge
from splitjudge.schemas.config.evaluators import EvaluatorPin
from splitjudge.schemas.config.experiments import ExperimentSpec
from splitjudge.schemas.config.policies import JudgingPolicy
from splitjudge.schemas.results.judgments import Sample
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.config.configuration import note_applied

from .rig import EXPERIMENT, turn

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
UNRULY = """
import os, re
from splitjudge.evals import Evaluator

class Unruly(Evaluator):
    scale = (-1, 1)
    needs_model = True
    async def score(self, sample):
        print("chatter")
        match sample.output:
            case "raise": raise ValueError(sample.input)
            case "exit": os._exit(1)
            case "hang": re.match("(a+)+$", "a" * 99 + "!")
            case "text": return "1"
            case "environment": return 0, " ".join(k for k, v in os.environ.items() if v == "mark")
        return float(sample.output)

class Asks(Evaluator):
    scale = (0, 9)
    needs = ("conversation",)
    def score(self, sample):
        return sum(each["role"] == "user" for each in sample.conversation)
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    offers = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    offers = offers[plugins.GROUP] | {"unruly": "unruly:Unruly", "broken": "absent:Thing"}
    offers["asks"] = "unruly:Asks"
    (record := tmp_path / "plugins-3.1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: plugins\nVersion: 3.1\n")
    lines = [f"[{plugins.GROUP}]", *(f"{name} = {value}" for name, value in offers.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    (tmp_path / "unruly.py").write_text(UNRULY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLE)


@pytest.mark.slow
async def test_a_plugin_that_misbehaves_fails_its_own_judgment_only():
    async with Judge(Settings(judge_timeout_seconds=1)) as judge:
        for output, reason in {
            "raise": "it raised ValueError in unruly.py, line 11",
            "nan": "it gave nan, not a number from -1 to 1",
            "2": "it gave 2, not a number from -1 to 1",
            "text": "it gave a str, not a number",
            "exit": "its process died",
            "hang": "it gave no score in 1 s",
        }.items():
            judgment = await judge.evaluate("plugin.unruly", Sample("A user's secret.", output))
            assert (judgment.status, judgment.reason) == ("failed", reason)
        judgment = await judge.evaluate("plugin.unruly", Sample(output="-0.5"))
        assert (judgment.scores, judgment.evaluator_version) == ({"plugin.unruly": -0.5}, "3.1")

        other = await judge.evaluate(
            "plugin.unruly", Sample(output="1"), pin=EvaluatorPin(version="3")
        )
        assert (other.status, other.reason) == (
            "skipped",
            "version 3 is pinned, but 3.1 is installed",
        )


async def test_a_plugin_inherits_none_of_the_judges_secrets(monkeypatch):
    ours = ["SPLITJUDGE_DATABASE_URL", "splitjudge_judge_api_key", "SPLITJUDGE_KAFKA_PASSWORD"]
    ours += ["OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS"]
    for name in [*ours, "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "ITS_OWN_KEY"]:
        monkeypatch.setenv(name, "mark")
    async with Judge(Settings()) as judge:
        judgment = await judge.evaluate("plugin.unruly", Sample(output="environment"))
    assert judgment.reasons == {"plugin.unruly": "ITS_OWN_KEY"}


async def test_the_example_is_a_primary_metric(rig):
    await rig.policy(evaluators=["plugin.numbers", "plugin.absent", "context_overlap"])
    with pytest.raises(Refusal, match=r"no installed package offers plugin\.absent"):
        await rig.apply(experiments=[EXPERIMENT | {"primary": "plugin.absent"}])
    await rig.apply(experiments=[EXPERIMENT | {"primary": "plugin.numbers"}])
    tracked = [{"name": "track", "result": {"days": 3}}]
    fields = {"experiment": "tone", "variant": "a", "tool_calls": tracked}
    await rig.ingest([turn("one", output="In 3 days, for $9.50.", **fields)])
    await rig.judge_all()
    shown = {each.evaluator: each for each in await rig.shown("one")}
    assert shown["plugin.numbers"].reasons == {"plugin.numbers": "without a source: 9.50"}
    assert shown["plugin.absent"].status == "skipped"
    assert await rig.totals("plugin.numbers") == {"a": (1, 0.5)}


@pytest.mark.slow
async def test_one_that_needs_the_conversation_judges_each_thread_once(rig):
    await rig.policy(evaluators=["plugin.asks", "context_overlap"], idle=0)
    await rig.apply(experiments=[EXPERIMENT | {"primary": "plugin.asks"}])
    fields = {"experiment": "tone", "variant": "a", "user_id": "ann", "thread_id": "t"}
    await rig.ingest([turn(f"run-{number}", **fields) for number in range(3)])
    await Sampler(rig.database, 100).sample()
    await rig.judge_all()
    assert await rig.rows("SELECT run_id, value FROM judged_scores") == [("run-2", 3)]
    case = {"question": "And?", "answer": "So.", "history": [{"role": "user", "content": "Hi."}]}
    assert evaluate([case], metrics=["plugin.asks"]).metrics["plugin.asks"].mean == 2


@pytest.mark.slow
def test_a_plugin_gates_a_build_on_its_own_scale():
    rows = [{"question": text, "answer": text} for text in ("-1", "0")]
    report = evaluate(
        rows, metrics=["plugin.unruly"], minimums={"plugin.unruly": -0.4}, concurrency=1
    )
    assert (report.outcome, report.metrics["plugin.unruly"].mean) == ("failed", -0.5)
    assert plugins.pin_plugin("plugin.unruly").needs_model
    with pytest.raises(Refusal, match="cannot be loaded: ModuleNotFoundError"):
        evaluate(rows, metrics=["plugin.broken"])


@pytest.mark.slow
async def test_a_plugin_that_asks_a_model_is_a_judge_and_ships_nothing_by_itself(database):
    variants = [{"label": "a"}, {"label": "b"}]
    spec = ExperimentSpec(id="e", agent="bot", primary="plugin.unruly", variants=variants)
    async with database.transaction() as db:
        await note_applied(
            db, "judging", "bot", JudgingPolicy(agent="bot", evaluators=["plugin.unruly"])
        )
        with pytest.raises(Refusal, match="a model's word alone"):
            trusting = spec.model_copy(update={"auto_ship": True, "require_audits": False})
            await launch(db, "test", trusting, None)
        await launch(db, "test", spec, None)
    assert (await current_results(database, "e")).verdict.evidence == "judge"
