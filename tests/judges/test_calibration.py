"""`calibrate`, from the command to the judge role, with scipy as the oracle."""

import asyncio
import json
import random

import numpy
import pytest
from scipy import stats

from splitjudge.cli import calibrate as command
from splitjudge.control.judging.calibrations import calibrate, read_calibration
from splitjudge.schemas.errors import Conflict
from splitjudge.schemas.results.calibrations import CalibrationRequest
from splitjudge.sinks.judgments.spend import spend_today
from tests.docs.pages import blocks, follow
from tests.model_server import error, valid

from .rig import EXPERIMENT, run, turn

DRAW = random.Random(0)
HUMAN = [DRAW.randint(1, 5) for _ in range(30)]
JUDGES = {
    "scripted-judge": [min(5, each + 2) for each in HUMAN],
    # Kind to the variant b, whose turns are the odd ones.
    "gpt-4o-mini": [min(5, each + number % 2) for number, each in enumerate(HUMAN)],
    "random": [DRAW.randint(1, 5) for _ in HUMAN],
}


def number_in(text):
    return int(text.partition("#")[2].partition("#")[0])


@pytest.fixture
async def audited(rig, server, monkeypatch):
    def script(request):
        scores = JUDGES.get(request.body["model"])
        return valid(request, scores[number_in(request.text)]) if scores else error(404)

    monkeypatch.setattr(command, "_POLL_SECONDS", 0.02)
    server.script = script
    await rig.policy()
    await rig.apply(experiments=[EXPERIMENT | {"primary": "rubric"}])
    await rig.enrol(
        [
            turn(
                f"run-{n}", output=f"#{n}# " + "x" * 10 * n, experiment="tone", variant="ab"[n % 2]
            )
            for n in range(len(HUMAN))
        ]
    )
    await rig.judge_all()
    await rig.audit(lambda task: HUMAN[number_in(task.output)])
    server.requests.clear()
    return {"SPLITJUDGE_DATABASE_URL": rig.settings.database_url}


async def what_verdicts_read(rig):
    tables = (
        "scores",
        "judgments",
        "audits",
        "picks",
        "runs",
        "(SELECT * FROM judge_spend WHERE NOT of_benchmarks)",
        "outbox",
    )
    return [await rig.rows(f"SELECT t::text FROM {table} t ORDER BY 1") for table in tables]


def bias(errors):
    test = stats.ttest_1samp(errors, 0)
    return pytest.approx([sum(errors) / len(errors), *test.confidence_interval()])


def flat(figure):
    return [figure["value"], *figure["interval"]]


async def test_it_states_the_cost_then_ranks_the_judges_as_scipy_would(rig, server, audited):
    before = await what_verdicts_read(rig)
    models = ["tone", "--model", "random", "--model", "gpt-4o-mini"]
    async with rig.judging():
        await rig.until("SELECT count(*) > 0 FROM processes WHERE models IS NOT NULL")
        asked = await run(command, audited, *models)
        assert asked.output.startswith("60 judgments, about")
        assert not server.requests
        found = json.loads((await run(command, audited, *models, "--yes", "--json")).stdout)
        again = await run(command, audited, *models)
    assert "1. gpt-4o-mini with rubric_default" in again.output
    assert [each["model"] for each in found["candidates"]] == [
        "gpt-4o-mini",
        "scripted-judge",
        "random",
    ]
    assert len(server.requests) == 60
    assert await what_verdicts_read(rig) == before
    assert (await rig.call(spend_today, of_benchmarks=True))["support"].tokens == 60 * 120

    for candidate in found["candidates"]:
        scores = JUDGES[candidate["model"]]
        errors = [score - human for score, human in zip(scores, HUMAN, strict=True)]
        near = stats.binomtest(sum(abs(each) <= 1 for each in errors), len(errors))
        assert flat(candidate["agreement"]) == pytest.approx(
            [near.statistic, *near.proportion_ci(method="wilson")]
        )
        r = stats.pearsonr(HUMAN, scores)
        assert flat(candidate["correlation"]) == pytest.approx(
            [r.statistic, *r.confidence_interval()]
        )
        spread = numpy.var(HUMAN) + numpy.var(scores) + numpy.mean(errors) ** 2
        together = numpy.cov(HUMAN, scores, bias=True)[0, 1]
        assert candidate["concordance"] == pytest.approx(2 * together / spread)
        assert flat(candidate["bias"]) == bias(errors)
        assert flat(candidate["bias_by_variant"][1]["bias"]) == bias(errors[1::2])
        assert flat(candidate["bias_by_length"][2]["bias"]) == bias(errors[20:])
    assert found["candidates"][0]["cost_usd"] == pytest.approx(30 * (100 * 0.15 + 20 * 0.6) / 1e6)


async def test_a_rubric_is_tried_and_an_unknown_model_or_a_spent_budget_is_told(
    rig, server, audited
):
    rubric = {"id": "rubric_kind", "criteria": [{"key": "kind", "description": "Is kind."}]}
    request = CalibrationRequest(models=["absent"], rubrics=[rubric], start=True)
    await rig.policy(benchmark_daily_tokens=5 * 120)
    await rig.call(calibrate, rig.settings, "tone", request, "test")
    async with rig.judging(judge_concurrency=1):
        await rig.until("SELECT bool_and(status <> 'pending') FROM candidate_scores")
    pinned, reworded, *absent = (await rig.call(read_calibration, "tone")).candidates
    assert (pinned.pinned, pinned.scored, reworded.rubric_id, reworded.scored) == (
        True,
        30,
        "rubric_kind",
        5,
    )
    assert "over budget" in reworded.problem
    assert ["the model is unknown" in each.problem for each in absent] == [True, True]

    await rig.execute("DELETE FROM audits")
    with pytest.raises(Conflict, match="no reviewed audits"):
        await rig.call(calibrate, rig.settings, "tone", request, "test")


@pytest.mark.slow
async def test_the_manuals_example_ranks_four_judges(rig, audited, tmp_path):
    page = blocks("docs/recipes/choosing-a-judge.md")
    steps = [(kind, text.replace("warmth", "tone")) for kind, text in page]
    async with rig.judging():
        [printed] = await asyncio.to_thread(follow, steps, tmp_path, audited)
    assert printed.startswith("90 judgments, about")
    assert "4. scripted-judge with " in printed
