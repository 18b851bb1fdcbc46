"""What each released commit stored opens whole. The record_*.py scripts wrote the files."""

import re
from contextlib import contextmanager

import pytest

from splitjudge.control.admin.installation import migrate
from splitjudge.evals import evaluate
from splitjudge.schemas.results.reports import ReportSummary
from splitjudge.schemas.results.verdicts import Results
from tests.stack import eventually, in_own_loop
from tests.upgrade import record_1e76279 as last
from tests.upgrade import record_cc0b241 as first
from tests.upgrade.recordings import load_database, load_topics, read_answers, read_lines

# These tell of the moment of asking, or are sentences.
UNCOMPARED = {"analysed_at", "lag_seconds", "forecast", "reason", "problems", "warnings"}
# The differences that the changelog announces.
ANNOUNCED = re.compile(
    r"""
    \./experiments\.experiments\[4\]\.(epochs|variants.*prompts)  # `plain` follows the default
    | \./config\.(moves|experiments)\ was  # its one form; tests/clients shows it serves
    | \./experiments/written/results\.verdict\.evidence  # a model scores its guardrail
    | .*\.(judge_biased|audits_needed)\ was\ None  # audits reach guardrails and segments
    | \./experiments/support/results\.variants\[1\]\.checks  # it gains the new checks
    """,
    re.VERBOSE,
)
VIEWS = {
    "runs": "run_id",
    "scores": "run_id, metric, source",
    "judgments": "run_id, evaluator",
    "assignments": "experiment, user_id",
    "outcomes": "outcome_id",
    "minutes": "minute, agent, experiment, variant, metric",
}
TABLES = (
    "feedback",
    "audits",
    "dead_letters",
    "spans",
    "prompt_versions",
    "reports",
    "benchmark_cases",
)

CALIBRATION = """
    INSERT INTO candidates VALUES ('9318c24d126a', 'support', 'support', 'rubric', 'other', 'null');
    INSERT INTO candidate_scores SELECT '9318c24d126a', id, 'scored', NULL, '{"rubric": 3}'
    FROM audits WHERE user_id = 'support-101'
"""


def differences(now, before, where=""):
    """`now` may have more keys, and must have the same under the old ones."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before.keys() - UNCOMPARED:
            yield from differences(now.get(key, "(gone)"), before[key], f"{where}.{key}")
    elif isinstance(before, list) and isinstance(now, list) and len(now) == len(before):
        for index, pair in enumerate(zip(now, before, strict=True)):
            yield from differences(*pair, f"{where}[{index}]")
    elif now != (pytest.approx(before, abs=1e-9) if type(before) is float else before):
        yield f"{where} was {before!r} and is {now!r}"


def assert_holds(now, before):
    found = [each for each in differences(now, before) if not ANNOUNCED.match(each)]
    assert not found, "\n".join(found)


def contents(stack, views):
    """What analysts see, and how many rows the tables behind no view have."""
    seen = {v: stack.sql(f"SELECT * FROM analytics.{v} ORDER BY {VIEWS[v]}") for v in views}
    assert all(seen.values())
    return seen | {table: stack.sql(f"SELECT count(*) FROM {table}") for table in TABLES}


@contextmanager
def upgraded(new_stack, commit):
    with new_stack(migrated=False) as stack:
        load_database(stack, commit)
        views = [
            v for v in VIEWS if stack.sql("SELECT to_regclass(%s) v", f"analytics.{v}")[0]["v"]
        ]
        # A built-in case that was deleted must stay so.
        stack.sql("DELETE FROM benchmark_cases WHERE position = 1")
        if commit == last.COMMIT:
            stack.sql(CALIBRATION)
        before = contents(stack, views)
        decisions = stack.sql("SELECT experiment, revision, time FROM decisions ORDER BY 1, 2")
        stack.cli("migrate")
        assert_holds(contents(stack, views), before)
        kept = stack.sql("SELECT experiment, revision, time FROM analytics.verdicts ORDER BY 1, 2")
        assert kept == decisions
        load_topics(stack, commit)
        # The recording is older by now than a dead letter gets.
        stack.sql("UPDATE dead_letters SET time = now()")
        stack.start("serve", "worker", "judge")
        stack.drain()
        stack.commit, stack.answers = commit, read_answers(commit)
        yield stack


@pytest.fixture(scope="module")
def from_first(new_stack):
    with upgraded(new_stack, first.COMMIT) as stack:
        yield stack


@pytest.fixture(scope="module")
def from_last(new_stack):
    with upgraded(new_stack, last.COMMIT) as stack:
        yield stack


@pytest.fixture(params=["from_first", "from_last"])
def from_each(request):
    return request.getfixturevalue(request.param)


def test_the_answers_are_the_same_once_the_topics_are_read_again_and_analysed(from_each):
    def is_the_same():
        now = {path: from_each.api.get(path).json() for path in from_each.answers}
        for path, before in from_each.answers.items():
            if path.endswith("/results") and before["status"] == "running":
                assert now[path]["analysed_at"] != before["analysed_at"], path
        assert_holds(now, from_each.answers)
        return True

    eventually(is_the_same)
    assert "not valid JSON" in from_each.cli("dead-letters", COLUMNS="300").stdout


def test_known_and_new_users_are_served_what_they_would_have_been(from_each):
    callers, before = zip(*read_lines(from_each.commit, "served.jsonl"), strict=True)
    assert_holds([from_each.post("/assignments/resolve", each) for each in callers], list(before))


def test_the_first_releases_experiment_goes_on(from_first):
    path = "/experiments/tone/results"
    assert from_first.apply(first.CONFIG)["changes"] == []
    # The rating of this run has been waiting for it.
    rater = {"user_id": "user-1", "agent": "support"}
    variant = from_first.post("/assignments/resolve", rater)["variant"]
    texts = {"output": "apple fjord", "contexts": ["apple"]}
    from_first.send(rater | texts | {"run_id": "late", "experiment": "tone", "variant": variant})

    def gain(metric):
        now, before = (
            sum(variant["metrics"][metric]["count"] for variant in results["variants"])
            for results in (from_first.get(path), from_first.answers[path])
        )
        return now - before

    eventually(lambda: list(map(gain, ("turns", "rating", "context_overlap"))) == [1, 1, 1])
    assert [each["reason"] for each in from_first.run("late")["feedback"]] == ["Quick."]


def test_a_calibration_and_the_checks_are_kept(from_last):
    tried = from_last.get("/experiments/support/calibration")["candidates"]
    assert [each["scored"] for each in tried if each["model"] == "other"] == [1]
    own = from_last.sql("SELECT name, definition->>'regex' AS regex, agents FROM own_evaluators")
    assert own == [{"name": "check.polite", "regex": "please", "agents": ["plain"]}]


def test_a_trace_that_waited_becomes_a_turn_and_an_erased_user_stays_away(from_last):
    run = from_last.run(f"{last.WAITING_TRACE}-{'a' * 16}")["run"]
    assert (run["user_id"], run["input_tokens"]) == ("traced-1", 70)
    assert not from_last.sql("SELECT FROM runs WHERE user_id = 'support-3'")


def listed(answer):
    return {each["id"]: each for each in answer["experiments"]}


def test_experiments_keep_their_keys_when_their_file_is_applied_again(from_last):
    assert from_last.apply(last.config("After."))["changes"] == []
    now = listed(from_last.get("/experiments"))
    assert list(now["written"]["epochs"][0]["weights"]) == ["zebra", "b"]
    assert list(now["plain"]["variants"][1]["params"]) == ["top_p", "k"]
    metrics = from_last.sql("SELECT * FROM metrics ORDER BY name")
    assert [tuple(each.values()) for each in metrics] == [
        ("bought", "higher", "any", None),
        ("effort", "lower", None, None),
        ("latency_ms", "lower", None, 10_000),
    ]
    [policy] = from_last.sql("SELECT body FROM policies WHERE agent = 'plain'")
    assert last.config("")["judging"][0].items() <= policy["body"].items()

    turn = {"run_id": "r", "user_id": "u", "agent": "plain", "experiment": "plain", "variant": "b"}
    from_last.send(turn | {"environment": "staging", "time": "2021-01-01T00:00Z"})
    assert not from_last.run("r")["run"]["outside"]


def test_a_default_that_changed_before_the_upgrade_is_followed_and_not_replaced(from_last):
    now = listed(from_last.get("/experiments"))
    assert {each["prompts"]["plain"]["content"] for each in now["plain"]["variants"]} == {"After."}
    assert (len(now["plain"]["epochs"]), len(now["written"]["epochs"])) == (2, 1)
    ship = from_last.api.post("/experiments/written", json={"action": "ship", "variant": "b"})
    assert ship.status_code == 409
    # auto_ship would be refused for it today, which must not keep anyone from stepping in.
    from_last.post("/experiments/written", {"action": "set_exposure", "exposure": 1})


def test_a_restart_gets_the_new_defaults(from_last):
    again = from_last.post("/experiments/shipped", {"action": "restart", "id": "again"})
    assert (again["auto_rollback"], again["plan"]["require_audits"]) == (None, None)
    assert (again["environments"], again["counts_from"]) == (["production"], again["started_at"])
    assert [each["sets"] for each in again["variants"]] == [[], ["shipped"]]


@pytest.mark.parametrize(
    ("primary", "sentence", "evidence"),
    [
        ("context_overlap", "", "measured"),
        ("faithfulness", "", "judge"),
        ("rubric.accuracy", "as corrected by audits ", "audited"),
    ],
)
def test_the_first_releases_verdicts_and_reports_get_todays_shape(
    new_stack, primary, sentence, evidence
):
    with new_stack(migrated=False) as stack:
        load_database(stack, first.COMMIT)
        for table in ("results", "decisions"):
            for key, start in (("primary", f'{primary}","was":"'), ("reason", sentence)):
                edit = f"UPDATE {table} SET body = replace(body::text, %s, %s)::json"
                stack.sql(edit, f'"{key}":"', f'"{key}":"{start}')
        edit = "UPDATE reports SET body = body::jsonb || %s::jsonb"
        stack.sql(edit, '{"time": "9999-12-31T23:59:59-12:00"}')
        in_own_loop(migrate(stack.settings))
        bodies = stack.sql("SELECT body FROM results UNION ALL SELECT body FROM announcements")
        assert {Results(**each["body"]).verdict.evidence for each in bodies} == {evidence}
        [report] = stack.sql("SELECT body FROM reports")
        assert ReportSummary(**report["body"]).time.year == 9000


@pytest.mark.parametrize(
    ("change", "outcome"), [({}, "passed"), ({"answer": " ".join(first.INVENTED)}, "failed")]
)
def test_a_report_of_format_1_is_a_baseline(change, outcome):
    cases = [case | change for case in first.CASES]
    report = evaluate(cases, metrics=["context_overlap"], baseline=first.REPORT, cache=None)
    assert [(check.metric, check.outcome) for check in report.checks] == [
        ("context_overlap", outcome)
    ]
