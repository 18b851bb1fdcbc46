"""What a team can work out by itself, from the `scores` topic and from the views."""

import random
import re
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

import psycopg
import pytest

from benchmarks.watching import Watcher
from tests.stack import eventually

PAGE = (Path(__file__).parents[2] / "docs/events.md").read_text()
WORDS = ["alpha", "bravo", "charlie", "delta"]
WRITES = {
    "runs": "INSERT INTO runs (run_id, time, user_id, agent, kind, status, fallback, trimmed)"
    " VALUES (%s, now(), 'u', 'a', 'chat', 'ok', false, false)",
    "outcomes": "INSERT INTO outcomes (outcome_id, time, user_id, metric, value)"
    " VALUES (%s, now(), 'u', 'm', 1)",
    "scores": "INSERT INTO scores (run_id, metric, author, source, value, counted, time)"
    " VALUES ('first', %s, '', 'reported', 1, true, now())",
}


def test_a_load_by_stored_at_misses_no_row_that_commits_late(new_environment):
    with new_environment(kafka=False, tables=True) as variables:
        sql, url = Watcher(variables).sql, variables["SPLITJUDGE_DATABASE_URL"]
        marks = dict.fromkeys(WRITES, "epoch")

        def load(view):
            found = sql(f"SELECT * FROM analytics.{view} WHERE stored_at > %s", marks[view])
            marks[view] = max((each["stored_at"] for each in found), default=marks[view])
            return len(found)

        for view, write in WRITES.items():
            with psycopg.connect(url) as slow:
                slow.execute(write, ["slow"])
                sql(write, "first")
                assert load(view) == 1
            assert [load(view), load(view)] == [1, 0]
        sql("UPDATE scores SET value = 2 WHERE metric = 'slow'")
        assert [load("scores"), load("runs")] == [1, 0]
        before = len(sql("SELECT FROM commits"))
        sql("DELETE FROM runs")
        assert len(sql("SELECT FROM commits")) == before - 2


@pytest.mark.slow
def test_a_verdicts_means_follow_from_the_topic_alone_and_from_the_views_alone(new_stack):
    rng, metric = random.Random(0), "context_overlap"
    plan = {"id": "support-tone", "agent": "support", "assignment": "external", "primary": metric}
    plan |= {"min_duration": 0, "variants": [{"label": "a"}, {"label": "b"}]}
    plan["starts_at"] = "2020-01-01T00:00Z"
    policy = {"agent": "support", "evaluators": [metric], "sample_rate": 0.3}
    [query] = re.findall(r"```sql\n([^`]*superseded[^`]*)```", PAGE)

    def turn(user, number):
        said = " ".join([*WORDS[: rng.randint(0, 1) + 3 * (user % 2)], "zulu"])
        labels = {"experiment": "support-tone", "variant": "ab"[user % 2], "agent": "support"}
        ids = {"run_id": f"{user}-{number}", "user_id": f"u{user}", "fallback": number == 7}
        # The sampler holds back a user who has only just spoken.
        ids["time"] = time.time() - 600
        return labels | ids | {"output": said, "contexts": [" ".join(WORDS)]}

    def is_reconciled():
        results = stack.get("/experiments/support-tone/results")
        assert results["verdict"]["decision"] == "ship", results["verdict"]
        means = {
            v["label"]: pytest.approx(v["metrics"][metric]["mean"]) for v in results["variants"]
        }
        found = stack.sql(query.replace("'rubric'", f"'{metric}'"))
        assert {each["variant"]: each["mean"] for each in found} == means
        values, records = defaultdict(lambda: defaultdict(list)), stack.latest("scores").values()
        assert any(each["superseded"] for each in records)
        for each in records:
            if each["experiments"] and each["counted"] and not each["superseded"]:
                values[each["experiments"]["support-tone"]][each["user_id"]].append(each["value"])
        assert {v: mean(map(mean, users.values())) for v, users in values.items()} == means
        return True

    with new_stack("worker", "judge", "serve") as stack:
        stack.apply({"judging": [policy], "experiments": [plan]})
        for wave in (range(1), range(1, 8)):
            stack.send(*(turn(user, number) for user in range(240) for number in wave))
            eventually(lambda: len(stack.sql("SELECT FROM analytics.scores")) > 50)
        eventually(is_reconciled)
        variants = stack.sql(
            "SELECT variant, is_control, primary_metric FROM analytics.experiments"
        )
        assert [tuple(each.values()) for each in variants] == [
            ("a", True, metric),
            ("b", False, metric),
        ]
        latest = "SELECT decision, variant FROM analytics.verdicts ORDER BY revision DESC LIMIT 1"
        assert stack.sql(latest) == [{"decision": "ship", "variant": "b"}]
