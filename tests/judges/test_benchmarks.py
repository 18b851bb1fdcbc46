"""What a stored prompt's model is sent for a case, and whose budget pays for it."""

from functools import partial

import pytest

from splitjudge.cli.remote import open_api
from splitjudge.control.judging.benchmark_runs import begin_benchmark
from splitjudge.judges.answers import conversation
from splitjudge.schemas.config.served import PromptVersion
from splitjudge.schemas.errors import Conflict, Refusal
from splitjudge.schemas.results.benchmarks import RunCases
from splitjudge.schemas.results.judgments import Sample
from splitjudge.sinks.judgments import leases
from splitjudge.sinks.judgments.spend import spend_today

from .rig import turn

HISTORY = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def sent(texts, **case):
    messages = [{"role": role, "content": text} for role, text in texts]
    prompt = PromptVersion.model_construct(content=texts[0][1], messages=None)
    if len(texts) > 1:
        prompt = PromptVersion(name="a", version=1, content=texts[0][1], messages=messages)
    return [each["content"] for each in conversation(prompt, Sample(**{"input": "Why?"} | case))]


def test_a_case_fills_the_prompt_and_nothing_is_sent_twice():
    system = ("system", "Help {{ customer }}.")
    ada = {"variables": {"customer": "Ada {{question}}"}}
    helps = "Help Ada {{question}}."
    assert sent([system], history=HISTORY, **ada) == [helps, "Hi", "Hello", "Why?"]
    assert sent([system, ("user", "Q: {{question}}")], history=HISTORY, **ada) == [
        *(helps, "Hi", "Hello"),
        "Q: Why?",
    ]
    assert sent([("system", "S"), ("user", "Q: {{q}}")], variables={"q": "Why?"}) == [
        "S",
        "Q: Why?",
    ]
    assert sent([("system", "{{documents}}")], contexts=["D"]) == ["Document 1:\nD", "Why?"]
    assert sent([("system", "S")], contexts=["D"]) == ["S", "Document 1:\nD\n\nWhy?"]
    with pytest.raises(Refusal, match="variables: customer"):
        sent([system])


async def test_a_run_is_replayed_with_its_variables_on_the_benchmarks_budget(rig, server):
    prompt = {"agent": "support", "name": "a", "content": "Help {{customer}}.", "default": True}
    await rig.apply(prompts=[prompt])
    await rig.ingest([turn("one", variables={"customer": "Ada"}, history=HISTORY)])
    await rig.policy(daily_tokens=1, benchmark_daily_tokens=200)
    async with open_api(rig.settings) as api, rig.judging():
        await api.post("/benchmarks", json={"action": "create", "run_id": "one"})
        again = {"agent": "support"}
        assert (await api.post("/benchmarks/run", json=again)).status_code == 200
        await rig.until_pending(0)
        refused = await api.post("/benchmarks/run", json=again)
        await rig.ingest([turn("live")])
        await rig.until_pending(0)
    assert server.requests[0].text == "Help Ada.\nHi\nHello\nWhere is it?"
    assert "on benchmarks" in refused.json()["detail"]
    assert await rig.statuses() == {"scored": 2}
    spent = [(await rig.call(spend_today, trials))["support"].tokens for trials in (False, True)]
    assert spent == [120, 240]


async def test_a_run_whose_lease_lapsed_does_not_free_the_cases_of_the_next(rig):
    begin = partial(rig.call, begin_benchmark, rig.settings, RunCases(agent="chatAgent"))
    lapsed = await begin()
    await rig.execute("UPDATE benchmark_cases SET leased_until = now() WHERE agent = 'chatAgent'")
    taken = await begin()
    await rig.call(leases.hand_back, "benchmark_cases", lapsed.leased)
    with pytest.raises(Conflict, match="under way"):
        await begin()
    await rig.call(leases.hand_back, "benchmark_cases", taken.leased)
    assert len((await begin()).leased) == len(taken.cases)
