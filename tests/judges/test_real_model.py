"""The protocol against llama.cpp. A model this small says nothing of a judge's quality."""

import json

import pytest

from splitjudge.cli import calibrate
from splitjudge.control.judging.panels import Sampler
from splitjudge.judges.judge import Judge, JudgeUnavailable
from splitjudge.schemas.results.judgments import Sample
from splitjudge.schemas.settings import Settings

from .rig import EXPERIMENT, run, turn
from .test_context import conversation

pytestmark = [pytest.mark.model, pytest.mark.timeout(1200)]

SAMPLE = Sample(
    input="What is the capital of France?",
    output="The capital of France is Paris.",
    contexts=["Paris is the capital and largest city of France."],
    reference="Paris is the capital of France.",
)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    from .llama import llama_server

    with llama_server(tmp_path_factory.mktemp("models")) as url:
        yield Settings(
            judge_base_url=url,
            judge_model="chat",
            embedding_model="embedder",
            judge_parameters={"temperature": 0, "max_tokens": 600, "repeat_penalty": 1.1},
            judge_timeout_seconds=600,
        )


@pytest.mark.parametrize(
    "evaluator",
    ["rubric", "faithfulness", "answer_relevancy", "context_precision", "context_recall"],
)
async def test_a_real_model_completes(settings, evaluator):
    async with Judge(settings) as judge:
        judgment = await judge.evaluate(evaluator, SAMPLE)
    assert judgment.status == "scored", (judgment.reason, judgment.calls[-1].reply)
    lowest, highest = (1, 5) if evaluator == "rubric" else (0, 1)
    assert lowest <= judgment.scores[evaluator] <= highest
    assert judgment.reasons
    assert all(call.input_tokens for call in judgment.calls)
    print(judgment.scores, judgment.reasons)


async def test_a_thread_is_judged_whole(settings, rig):
    rig.settings = settings.model_copy(update={"database_url": rig.settings.database_url})
    await rig.policy(evaluators=["conversation"], idle=0)
    thread = {"user_id": "ann", "thread_id": "t"}
    tracked = [{"name": "track", "arguments": {"order": 17}, "result": {"arrives": "Friday"}}]
    first = turn("first", input="Where is my order?", output="Which order is it?", **thread)
    last = turn(
        "last", input="Order 17.", output="It comes on Friday.", tool_calls=tracked, **thread
    )
    await rig.ingest([first, last])
    await Sampler(rig.database, 100).sample()
    async with rig.judging():
        await rig.until("SELECT bool_and(status <> 'pending') FROM judgments", seconds=1000)
    [judgment] = await rig.shown("last")
    assert judgment.status == "scored", judgment.reason
    assert judgment.scores.keys() == {
        "conversation",
        "conversation.resolved",
        "conversation.effort",
    }
    [(request,)] = await rig.rows("SELECT input FROM analytics.runs WHERE kind = 'eval-judge'")
    assert all(text in request for text in ("Where is my order?", "arrives", "comes on Friday"))
    print(judgment.scores, judgment.reasons)


async def test_text_past_the_context_window_fails_alone(settings):
    async with Judge(settings) as judge:
        judgment = await judge.evaluate("rubric", Sample(output="word " * 10_000))
    assert judgment.status == "failed"
    assert "context" in judgment.reason


async def test_an_unknown_model_makes_the_judge_unavailable(settings):
    async with Judge(settings) as judge:
        with pytest.raises(JudgeUnavailable, match="absent"):
            await judge.evaluate("rubric", SAMPLE, model="absent")


async def test_a_conversation_is_judged_and_the_judge_is_calibrated(settings, rig, tmp_path):
    rig.settings = settings.model_copy(update={"database_url": rig.settings.database_url})
    await rig.policy(tags={"judge": "yes"})
    await rig.apply(experiments=[EXPERIMENT | {"primary": "rubric"}])
    judged = {"experiment": "tone", "tags": {"judge": "yes"}}
    *others, third = sorted(conversation(), key=lambda each: each.run_id == "third")
    wrong = turn("wrong", output="Bananas are blue.", variant="b", **judged)
    await rig.enrol([*others, third.model_copy(update=judged | {"variant": "a"}), wrong])
    (rubric := tmp_path / "rubric.yaml").write_text(
        "{id: rubric_short, criteria: [{key: helpful, description: Answers the question.}]}"
    )
    async with rig.judging(judge_concurrency=1):
        await rig.until("SELECT bool_and(status <> 'pending') FROM judgments", seconds=1000)
        await rig.audit(lambda task: 1 if "Bananas" in task.output else 5)
        variables = {"SPLITJUDGE_DATABASE_URL": rig.settings.database_url}
        done = await run(calibrate, variables, "tone", "--rubric", str(rubric), "--yes", "--json")
    [judgment] = await rig.shown("third")
    [(request,)] = await rig.rows(
        f"SELECT input FROM analytics.runs WHERE run_id = '{judgment.judge_run_id}'"
    )
    assert judgment.status == "scored"
    assert all(text in request for text in ("How can I help?", "order 17 shipped", '"arrives"'))
    assert done.stdout, done
    candidates = json.loads(done.stdout)["candidates"]
    assert [(each["scored"], each["tokens"] > 0) for each in candidates] == [(2, True)] * 2
    print(judgment.reasons, candidates)
