"""What the first release stored opens whole. record.py wrote the files."""

import json

import psycopg
import pytest

from splitjudge.evals import evaluate
from tests.stack import eventually
from tests.upgrade.record import CASES, CONFIG, INVENTED, STORED

ANSWERS = json.loads((STORED / "answers.json").read_text())
RESULTS = "/experiments/tone/results"
# These tell of the moment of asking.
MOMENTARY = {"analysed_at", "lag_seconds", "forecast"}
KEPT = (
    *("runs", "scores", "feedback", "assignments", "judgments", "audits", "dead_letters"),
    *("user_turns", "user_scores", "prompt_versions", "policies", "experiments", "reports"),
)


def assert_holds(now, before, where):
    """`now` may have more keys, and must have the same under the old ones."""
    if isinstance(before, dict):
        for key in before.keys() - MOMENTARY:
            assert key in now, f"{where}.{key} is gone"
            assert_holds(now[key], before[key], f"{where}.{key}")
    elif isinstance(before, list):
        assert len(now) == len(before), where
        for index, pair in enumerate(zip(now, before, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert now == (pytest.approx(before, abs=1e-9) if type(before) is float else before), where


def load(stack, name):
    with psycopg.connect(stack.variables["SPLITJUDGE_DATABASE_URL"]) as db:
        db.execute((STORED / name).read_bytes())


def counts(stack):
    return {table: stack.sql(f"SELECT count(*) FROM {table}")[0]["count"] for table in KEPT}


def test_the_database_gives_the_same_answers_and_its_experiment_goes_on(new_stack):
    with new_stack(migrated=False) as stack:
        load(stack, "database.sql")
        before = counts(stack)
        assert all(before.values())
        stack.cli("migrate")
        assert all(count >= before[table] for table, count in counts(stack).items())
        stack.start("serve", "worker", "judge")
        for path, answer in ANSWERS.items():
            assert_holds(stack.get(path), answer, path)
        assert stack.apply(CONFIG)["changes"] == []
        assert "not valid JSON" in stack.cli("dead-letters", COLUMNS="300").stdout

        # The rating of this run has been waiting for it.
        who = {"user_id": "user-0", "agent": "support"}
        assert stack.post("/assignments/resolve", who)["variant"] == "short"
        rater = who | {"user_id": "user-1"}
        variant = stack.post("/assignments/resolve", rater)["variant"]
        texts = {"output": "apple fjord", "contexts": ["apple"]}
        stack.send(rater | texts | {"run_id": "late", "experiment": "tone", "variant": variant})
        eventually(lambda: stack.run("late")["judgments"][0]["scores"] == {"context_overlap": 0.5})
        stack.drain()
        assert [each["reason"] for each in stack.run("late")["feedback"]] == ["Quick."]
        results = stack.get(RESULTS)

    def total(results, metric):
        return sum(each["metrics"][metric]["count"] for each in results["variants"])

    assert results["health"]["unmatched_feedback"] == 0
    for metric in ("turns", "rating", "context_overlap"):
        assert total(results, metric) == total(ANSWERS[RESULTS], metric) + 1


@pytest.mark.parametrize(
    ("change", "outcome"), [({}, "passed"), ({"answer": " ".join(INVENTED)}, "failed")]
)
def test_a_report_of_format_1_is_a_baseline(change, outcome):
    cases = [case | change for case in CASES]
    baseline = STORED / "report.json"
    report = evaluate(cases, metrics=["context_overlap"], baseline=baseline, cache=None)
    assert [(check.metric, check.outcome) for check in report.checks] == [
        ("context_overlap", outcome)
    ]
