"""Checks each panel against the stored runs. It shares only the hashes with the sampler."""

from collections import defaultdict
from math import isclose

from splitjudge.policy.sample import priority_of

_TURNS = """
    SELECT run_id, coalesce(links.user_id, turn.user_id) AS user_id, variant, group_id
    FROM counted_turns turn LEFT JOIN links ON guest_id = turn.user_id
    WHERE experiment = %s AND agent = %s
"""
_JUDGMENTS = """
    SELECT j.run_id, j.status, j.scores FROM picks JOIN judgments j ON id = judgment_id
    WHERE picks.experiment = %s
"""


def faults_in_panels(watcher, spend=(0.7, 1.25), only=None):
    """Empty once the sampler and the judges have caught up, if every hold has passed.

    It expects one rate, no tags and no budget that binds, from before the first turn on.
    """
    panels = watcher.sql(
        """
        SELECT panels.*, coalesce((body->>'sample_rate')::float8, 0.1) AS rate
        FROM panels JOIN policies USING (agent)
        """
    )
    if not (panels := [each for each in panels if only in (None, each["experiment"])]):
        return ["no experiment is judged by user"]
    return [
        f"{panel['experiment']}: {fault}"
        for panel in panels
        for fault in _faults(watcher, panel, spend)
    ]


def _faults(watcher, panel, spend):
    experiment, agent = panel["experiment"], panel["agent"]
    users = {
        (each["user_id"], each["variant"], each["group_id"]): each
        for each in watcher.sql("SELECT * FROM panel_users WHERE experiment = %s", experiment)
    }
    turns, by_group = defaultdict(list), any(group for *_, group in users)
    for run in watcher.sql(_TURNS, experiment, agent):
        group = run["group_id"] if by_group else None
        turns[run["user_id"], run["variant"], group or ""].append(run["run_id"])
    everyone = {run_id for runs in turns.values() for run_id in runs}
    if users.keys() != turns.keys():
        yield f"{len(users):,} users are entered, and {len(turns):,} have turns"
        return
    counted = {
        run_id
        for served, runs in turns.items()
        if users[served]["admitted"]
        for rank, run_id in enumerate(sorted(runs, key=priority_of))
        if rank == 0 or priority_of(run_id) < users[served]["threshold"]
    }
    judgments = watcher.sql(_JUDGMENTS, experiment)
    paid = {each["run_id"] for each in judgments} & everyone
    if unjudged := counted - paid:
        yield f"{len(unjudged):,} turns that count were not judged"
    if any(each["status"] == "pending" for each in judgments):
        yield "judgments are pending"
    if len(paid) != panel["paid"]:
        yield f"{len(paid):,} turns were judged, and {panel['paid']:,} paid for"
    if not isclose(panel["earned"], panel["rate"] * len(everyone)):
        yield f"{len(everyone):,} turns earned {panel['earned']}"
    if not spend[0] * panel["earned"] <= len(paid) <= spend[1] * panel["earned"]:
        yield f"{len(paid):,} turns were judged, where the rate pays for {panel['earned']:,.0f}"

    expected = {
        (each["run_id"], *score)
        for each in judgments
        if each["run_id"] in counted
        for score in each["scores"].items()
    }
    query = "SELECT run_id, metric, value FROM judged_scores WHERE experiment = %s"
    if wrong := expected ^ {tuple(each.values()) for each in watcher.sql(query, experiment)}:
        yield f"{len(wrong):,} scores count where they should not, or the other way round"
