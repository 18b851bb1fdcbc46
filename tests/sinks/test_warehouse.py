"""What a team can work out by itself, from the `scores` topic and from the views."""

from pathlib import Path

import psycopg

from benchmarks.watching import Watcher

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
