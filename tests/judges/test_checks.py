"""A team's own checks, live and in `eval`."""

import json

import pytest
from pydantic import ValidationError

from splitjudge.cli.remote import open_api
from splitjudge.evals import Refusal, evaluate
from splitjudge.judges.evaluators.checks import compile_check
from splitjudge.schemas.config.evaluators import CheckSpec, EvaluatorPin
from splitjudge.schemas.errors import Conflict
from splitjudge.schemas.results.judgments import Sample
from tests.docs.pages import blocks, follow

from .rig import EXPERIMENT, turn

NO_SORRY = {"name": "no_sorry", "regex": "(?i)sorry", "expect": "absent"}
SHAPE = {"name": "shape", "json_schema": {"type": "object", "required": ["answer"]}}
SLOW_ELSEWHERE = "^(a+)+$"


@pytest.mark.parametrize(
    ("check", "output", "score"),
    [
        (NO_SORRY, "So SORRY.", 0),
        (NO_SORRY, "", 1),
        ({"regex": r"\b\w{3}\b"}, "- мир -", 1),
        ({"regex": "b"}, "a\ud800\nb", 1),
        ({"regex": SLOW_ELSEWHERE}, "a" * 100_000 + "!", 0),
        (SHAPE, ' {"answer": 1}\n', 1),
        (SHAPE, '{"other": 1}', 0),
        (SHAPE, '{"answer": NaN}', 0),
        (SHAPE, '```json\n{"answer": 1}\n```', 0),
        (SHAPE, "[" * 100_000, 0),
        (SHAPE | {"expect": "absent"}, "Prose.", 1),
        ({"json_schema": {}}, "1", 1),
        ({"json_schema": {"pattern": SLOW_ELSEWHERE}}, json.dumps("a" * 100_000 + "!"), 0),
        ({"json_schema": {"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}}, "2", 1),
        ({"json_schema": {"items": {"$ref": "#"}, "maxItems": 1}}, "[[[1, 2]]]", 0),
    ],
    ids=lambda value: str(value)[:30].encode("ascii", "replace").decode(),
)
async def test_a_check_gives_one_or_zero(judge, check, output, score):
    spec = CheckSpec(**{"name": "it"} | check)
    judgment = await judge.evaluate(spec.metric, Sample(output=output), pin=EvaluatorPin.of(spec))
    assert judgment.scores == {spec.metric: score}


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ({"regex": r"(a)\1"}, "backreferences"),
        ({"regex": "(?=a)"}, "look-around"),
        ({"regex": "("}, "unclosed"),
        ({"regex": "\bsorry"}, "single quotes"),
        ({}, "either"),
        ({"json_schema": {"type": "objekt"}}, "json_schema of the check it"),
    ],
)
def test_a_bad_check_is_refused(check, fault):
    with pytest.raises((ValidationError, Refusal), match=fault):
        compile_check(CheckSpec(name="it", **check))


def test_a_schema_fetches_nothing(server, tmp_path):
    (file := tmp_path / "other.json").write_text("{}")
    for address in (f"{server.url}/other.json", file.as_uri()):
        with pytest.raises(Refusal, match="json_schema"):
            compile_check(CheckSpec(name="it", json_schema={"$ref": address}))
    assert server.visits == 0


async def test_an_experiment_keeps_the_check_that_it_was_launched_with(rig):
    plan = {"primary": "check.no_sorry", "guardrails": [{"metric": "check.shape", "margin": 0.1}]}
    judging = [
        {"agent": "support", "evaluators": ["check.no_sorry", "check.shape"], "sample_rate": 1}
    ]
    await rig.apply(checks=[NO_SORRY, SHAPE], judging=judging, experiments=[EXPERIMENT | plan])
    await rig.apply(checks=[NO_SORRY | {"regex": "never"}])
    inside = turn("inside", output="Sorry.", experiment="tone", variant="b")
    await rig.enrol([inside, turn("outside", output="Sorry.")])
    await rig.judge_all(judge_model=None)
    assert await rig.totals("check.no_sorry") == {"b": (1, 0), "": (1, 1)}
    assert [each.reason for each in await rig.shown("inside")] == [
        "the pattern is in the output",
        "the output is not JSON",
    ]
    async with open_api(rig.settings) as api:
        results = (await api.get("/experiments/tone/results")).json()
    challenger = results["variants"][1]
    assert challenger["metrics"]["check.no_sorry"]["mean"] == 0
    assert challenger["judging"]["check.shape"]["scored"] == 1
    assert results["verdict"]["evidence"] == "measured"


async def test_a_check_must_be_defined_and_must_not_take_a_metrics_name(rig):
    with pytest.raises(Refusal, match="no entry under `checks`"):
        await rig.policy(evaluators=["check.shape"])
    with pytest.raises(Refusal, match=r"check\.shape is unknown"):
        await rig.apply(experiments=[EXPERIMENT | {"primary": "check.shape"}])
    await rig.ingest([turn("one", metrics={"check.shape": 7})])
    await rig.apply(checks=[SHAPE])
    with pytest.raises(Conflict, match="a metric of your own"):
        await rig.policy(evaluators=["check.shape"])


def test_checks_gate_a_build(tmp_path):
    (file := tmp_path / "splitjudge.yaml").write_text(json.dumps({"checks": [NO_SORRY]}))
    rows = [{"question": text, "answer": text} for text in ("Yes.", "No.", "Maybe.", "Sorry.")]
    report = evaluate(rows, checks=file, minimums={"check.no_sorry": 0.9})
    assert (report.outcome, report.metrics["check.no_sorry"].mean) == ("failed", 0.75)

    edited = evaluate(rows, checks={"checks": [NO_SORRY | {"regex": "x"}]}, baseline=report)
    assert edited.outcome == "could_not_judge"
    assert "another version of the evaluator" in edited.checks[0].reason
    with pytest.raises(Refusal, match="give --checks a file"):
        evaluate(rows, baseline=report)


def test_the_manuals_example_passes_its_gate(tmp_path):
    [printed] = follow(blocks("docs/recipes/checks.md"), tmp_path)
    assert "check.shape" in printed
