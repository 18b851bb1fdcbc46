"""Totals, runs and the agent's page show production, unless another environment is asked for."""

from benchmarks.watching import eventually
from tests.stack import unique


def test_totals_and_runs_are_read_by_environment(stack):
    agent, places = unique("agent"), [None, "PROD", "production", "Staging", "staging", "dev"]
    turns = [
        {"run_id": f"{agent}-{n}", "user_id": agent, "agent": agent, "environment": environment}
        for n, environment in enumerate(places)
    ]
    rating = {"type": "feedback.submitted", "run_id": f"{agent}-3", "user_id": agent, "rating": 1}
    stack.send(*turns, rating)
    stack.drain()

    def read(**asked):
        totals = stack.get("/runs/compare", agent=agent, **asked)
        assert totals["variants"] == [totals["total"]]
        runs = stack.get("/runs/page", agent=agent, **asked)["runs"]
        return totals["total"]["runs"], totals["total"]["ratings"], len(runs)

    assert read() == read(environment="prod") == (3, 0, 3)
    eventually(lambda: read(environment="STAGING") == (2, 1, 2))
    assert read(environment="*") == (6, 1, 6)
    assert len(stack.get("/runs/page", user_id=agent)["runs"]) == 6

    def published():
        query = "SELECT body FROM published_aggregates WHERE agent = %s"
        return {(e["body"]["environment"], e["body"]["runs"]) for e in stack.sql(query, agent)}

    eventually(lambda: published() == {("production", 3), ("staging", 2), ("dev", 1)})
