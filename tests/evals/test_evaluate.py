import asyncio
import itertools
import sys
import threading
from pathlib import Path

import pytest

from splitjudge.evals import Refusal, evaluate, targets
from tests.model_server import error, valid

from .endpoint import endpoint

QUESTIONS = [f"question {number}" for number in range(10)]
ASKED = {"question": QUESTIONS, "reference_contexts": QUESTIONS}
ANSWERED = {"question": QUESTIONS, "answer": QUESTIONS, "contexts": QUESTIONS}
RUBRIC = {"id": "rubric_own", "criteria": [{"key": "tone", "description": "Is polite."}]}


def echo(case):
    return {"answer": case["question"], "contexts": [case["question"]]}


def means(report):
    return {name: summary.mean for name, summary in report.metrics.items()}


async def test_it_works_inside_a_running_loop_with_an_async_target():
    async def agent(case):
        await asyncio.sleep(0)
        return echo(case)

    assert means(evaluate(ASKED, target=agent)) == {"retrieval_recall": 1, "context_overlap": 1}


def test_as_many_cases_run_at_once_as_the_concurrency_allows_and_no_more():
    together, threads = threading.Barrier(5, timeout=60), set()

    def agent(case):
        threads.add(threading.get_ident())
        together.wait()
        return echo(case)

    report = evaluate(ASKED, target=agent, concurrency=5)
    assert [case.answer for case in report.cases] == QUESTIONS
    assert len(threads) == 5


def test_each_way_in_which_an_endpoint_fails_counts_against_it():
    faults = [(500, "Oops"), (200, "<html>"), (200, {"text": "a"}), (200, {"answer": {"a": 1}})]

    def reply(body):
        return dict(zip(QUESTIONS, faults, strict=False)).get(body["question"], (200, echo(body)))

    with endpoint(reply) as url:
        target = url.replace("//", "//name:secret@") + "/ask?key=secret"
        report = evaluate(ASKED, target=target, minimums={"context_overlap": 0.9})
    assert means(report) == {"retrieval_recall": 0.6, "context_overlap": 0.6}
    assert (report.outcome, report.blame, report.target) == ("failed", "target", f"{url}/ask")
    for case, cause in zip(report.cases, ["500", "not JSON", "['text']", "be text"], strict=False):
        assert cause in case.error
    assert "secret" not in report.model_dump_json()


def test_a_target_that_always_fails_never_passes(monkeypatch):
    async def hangs(case):
        await asyncio.Event().wait()

    async def is_cancelled(case):
        raise asyncio.CancelledError

    with endpoint(echo) as closed:
        pass
    monkeypatch.setattr(targets, "TARGET_SECONDS", 0.05)
    for target in (lambda case: sys.exit(0), hangs, is_cancelled, closed):
        report = evaluate(ASKED, target=target)
        assert (report.outcome, report.blame) == ("failed", "target")


@pytest.mark.parametrize(("field", "blame"), [("contexts", "retrieval"), ("answer", "generation")])
def test_giving_nothing_is_a_fall(field, blame):
    baseline = evaluate(ASKED, target=echo)
    report = evaluate(ASKED, target=lambda case: echo(case) | {field: ""}, baseline=baseline)
    assert (report.outcome, report.blame) == ("failed", blame)


@pytest.mark.parametrize("metric", ["context_overlap", "retrieval_recall"])
@pytest.mark.parametrize("nothing", [{}, {"contexts": []}])
def test_retrieving_nothing_escapes_no_minimum(metric, nothing):
    def agent(case):
        return {"answer": "made up", **nothing} if case["question"] in QUESTIONS[:2] else echo(case)

    report = evaluate(ASKED, target=agent, minimums={metric: 0.9})
    assert (means(report)[metric], report.outcome, report.blame) == (0.8, "failed", "retrieval")


def test_cases_pair_by_content():
    rows = [
        {"question": q, "answer": "a " * n + "b", "contexts": "a"} for n, q in enumerate("wxyzz")
    ]
    [check] = evaluate(rows[::-1], baseline=evaluate(rows)).checks
    assert (check.outcome, check.interval) == ("passed", (0, 0))


def test_repeats_are_averaged_within_a_case():
    answers = itertools.cycle(["yes", "no"])

    def agent(case):
        return {"answer": next(answers), "contexts": ["yes"]}

    report = evaluate({"question": QUESTIONS}, target=agent, repeats=2, concurrency=1)
    assert [(case.scores, case.answer) for case in report.cases] == [
        ({"context_overlap": 0.5}, "no")
    ] * 10


def test_the_judge_sees_the_expected_output_and_its_reasons_are_listed(judge, capsys):
    dataset = {"question": ["q"], "answer": ["a"], "expected_output": ["Forty-two."]}
    report = evaluate(dataset, metrics=["rubric"], rubric=RUBRIC, minimums={"rubric.tone": 4.5})
    assert "Forty-two." in judge.requests[0].text
    assert (means(report), report.blame) == ({"rubric": 4, "rubric.tone": 4}, "generation")
    assert report.falls[0].reason.startswith("tone: A scripted")
    assert "Estimate: 1 judgments by scripted-judge" in capsys.readouterr().err


def test_a_second_run_makes_no_judge_call(judge):
    first, second = (evaluate(ANSWERED, metrics=["rubric"]) for _ in range(2))
    assert len(judge.requests) == first.usage.calls == second.usage.cached == 10
    assert first.cases == second.cases


def test_whatever_decides_a_judgment_is_in_its_key(judge, monkeypatch):
    def calls(row=None, **options):
        dataset = [{"question": "q", "answer": "a"} | (row or {})]
        return evaluate(dataset, metrics=["rubric"], **options).usage.calls

    assert [calls(), calls(), calls(repeats=3), calls(rubric=RUBRIC)] == [1, 0, 2, 1]
    for column in ("question", "answer", "ground_truth", "contexts"):
        assert calls({column: "other"}) == 1
    for name, value in (("MODEL", "other"), ("PARAMETERS", '{"seed": 1}')):
        monkeypatch.setenv(f"SPLITJUDGE_JUDGE_{name}", value)
        assert calls() == 1
    for file in Path(".splitjudge-cache").glob("*.json"):
        file.write_text("{cut")
    assert calls() == 1


def test_a_cache_that_cannot_be_written_is_a_warning(judge):
    Path("file").touch()
    report = evaluate(ANSWERED, metrics=["rubric"], cache="file")
    assert report.outcome == "passed"
    assert "could not be cached" in report.warnings[0]


def test_a_judge_that_fails_on_half_passes_nothing_and_is_asked_again(judge):
    judge.replies += ["No score."] * 5
    report = evaluate(ANSWERED, metrics=["rubric"], minimums={"rubric": 3})
    assert report.outcome == "could_not_judge"
    assert "only 5 of 10 scored" in report.checks[0].reason
    again = evaluate(ANSWERED, metrics=["rubric"], minimums={"rubric": 3})
    assert (again.outcome, again.usage.calls) == ("passed", 5)


def test_an_outage_stops_the_run_and_the_next_resumes(judge):
    judge.script = lambda request: error(401) if len(judge.requests) > 4 else None
    report = evaluate(ANSWERED, metrics=["rubric"], concurrency=1)
    assert (report.outcome, len(judge.requests)) == ("could_not_judge", 5)
    assert "SPLITJUDGE_JUDGE_API_KEY" in report.checks[0].reason
    judge.script = None
    assert evaluate(ANSWERED, metrics=["rubric"]).usage.calls == 6


def test_a_baseline_from_another_judge_is_named(judge, monkeypatch):
    baseline = evaluate(ANSWERED, metrics=["rubric", "context_overlap"])
    judge.script = lambda request: valid(request, score=5)

    def checks(**options):
        metrics = ["rubric", "context_overlap"]
        report = evaluate(ANSWERED, metrics=metrics, baseline=baseline, **options)
        assert [check.outcome for check in report.checks] == ["could_not_judge", "passed"]
        return report.checks[0].reason

    assert "another rubric" in checks(rubric=RUBRIC)
    monkeypatch.setenv("SPLITJUDGE_JUDGE_MODEL", "other")
    assert "another judge model (scripted-judge, now other)" in checks()
    monkeypatch.delenv("SPLITJUDGE_JUDGE_MODEL")
    with pytest.raises(Refusal, match="the baseline asks for rubric, but no judge model is set"):
        evaluate(ANSWERED, baseline=baseline)


@pytest.mark.slow
def test_by_default_it_computes_all_that_the_columns_and_settings_allow(judge):
    pytest.importorskip("splitjudge.judges.evaluators.ragas_metrics")
    dataset = {"question": ["q"], "ground_truth": ["q"], "reference_contexts": ["q"]}
    report = evaluate(dataset, target=echo, minimums={"context_precision": 1.0})
    assert report.outcome == "passed"
    assert [name for name, each in report.metrics.items() if each.scored and "." not in name] == [
        *("context_precision", "context_recall", "retrieval_recall"),
        *("faithfulness", "answer_relevancy", "rubric", "context_overlap"),
    ]
    assert evaluate(dataset, target=echo).usage.calls == 0
    plain = evaluate(dataset, target=lambda case: "An answer, with no contexts.")
    assert [name for name in plain.metrics if "." not in name] == ["answer_relevancy", "rubric"]


def test_masking_hides_an_address_from_the_judge_and_the_report(judge, monkeypatch):
    monkeypatch.setenv("SPLITJUDGE_MASK_EMAILS", "true")
    asked = []

    def agent(case):
        asked.append(case["question"])
        return echo(case)

    report = evaluate([{"question": "Mail a@example.com"}], target=agent, metrics=["rubric"])
    assert asked == ["Mail a@example.com"]
    assert report.cases[0].answer == "Mail [masked]"
    assert "a@example.com" not in report.model_dump_json() + judge.requests[0].text


def test_a_rubric_is_read_from_any_file_that_apply_reads(judge):
    Path("c.yaml").write_text(
        "rubrics: [{id: rubric_default, criteria: [{key: no, description: Refuses.}]}]\n"
        "experiments: [{id: e, agent: a, variants: [{label: off}, {label: on}]}]"
    )
    assert "rubric.no" in evaluate(ANSWERED, metrics=["rubric"], rubric="c.yaml").metrics
    with pytest.raises(Refusal, match=r"absent\.yaml: No such file"):
        evaluate(ANSWERED, rubric="absent.yaml")


def test_a_case_is_judged_with_its_history_as_a_conversation_only_when_asked(judge):
    history = [{"role": "system", "content": "Secret."}, {"role": "user", "content": "Earlier."}]
    cases = [{"question": "And now?", "answer": "Solved.", "history": history}]
    assert "conversation" not in evaluate(cases).metrics
    before = evaluate(cases, metrics=["conversation"], minimums={"conversation.effort": 4})
    assert (before.outcome, means(before)["conversation.resolved"]) == ("passed", 4)
    assert "Earlier." in judge.requests[-1].text
    assert "Secret." not in judge.requests[-1].text
    own = {"rubrics": [RUBRIC | {"id": "conversation_default"}]}
    after = evaluate(cases, rubric=own, baseline=before)
    assert "conversation.tone" in after.metrics
    assert any("make a new baseline" in each.reason for each in after.checks)


def test_the_judge_is_priced_by_the_configuration(judge, capsys):
    prices = {"prices": [{"model": "Scripted-Judge", "input": 1e6, "output": 1e6}]}
    usage = evaluate(ANSWERED, metrics=["rubric"], checks=prices).usage
    assert usage.cost_usd == pytest.approx(usage.tokens)
    assert "unknown price" not in capsys.readouterr().err
