"""Checks each panel against the stored runs. It shares only the hashes with the sampler."""

from collections import defaultdict
from math import isclose

from splitjudge.policy.sample import lot_of

_TURNS = """
    SELECT run_id, user_id, variant FROM counted_turns WHERE experiment = %s AND agent = %s
"""


def faults_in_panels(watcher, spend=(0.7, 1.25), only=None):
    """Empty once the sampler and the judges have caught up, if every hold has passed.

    It expects one rate, no tags and no budget that binds, from before the first turn on.
    """
    panels = watcher.sql(
        """
        SELECT panels.*, agent, (policies.body->>'sample_rate')::float8 AS rate
        FROM panels JOIN experiments ON id = experiment
        JOIN policies ON agent = experiments.body->>'agent'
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
    turns = defaultdict(list)
    for run in watcher.sql(_TURNS, experiment, agent):
        turns[run["user_id"], run["variant"]].append(run["run_id"])
    everyone = {run_id for runs in turns.values() for run_id in runs}
    users = {
        (each["user_id"], each["variant"]): each
        for each in watcher.sql("SELECT * FROM panel_users WHERE experiment = %s", experiment)
    }
    if users.keys() != turns.keys():
        yield f"{len(users):,} users are entered, and {len(turns):,} have turns"
        return
    counted = {
        run_id: served
        for served, runs in turns.items()
        if users[served]["member"]
        for rank, run_id in enumerate(sorted(runs, key=lot_of))
        if rank == 0 or lot_of(run_id) < users[served]["bar"]
    }
    judgments = watcher.sql(
        "SELECT run_id, status, scores FROM judgments WHERE experiment = %s AND NOT requested",
        experiment,
    )
    paid = {each["run_id"] for each in judgments} & everyone
    if unjudged := counted.keys() - paid:
        yield f"{len(unjudged):,} turns that count were not judged"
    if any(each["status"] == "pending" for each in judgments):
        yield "judgments are pending"
    if len(paid) != panel["paid"]:
        yield f"{len(paid):,} turns were judged, and {panel['paid']:,} paid for"
    if not isclose(panel["earned"], panel["rate"] * len(everyone)):
        yield f"{len(everyone):,} turns earned {panel['earned']}"
    if not spend[0] * panel["earned"] <= len(paid) <= spend[1] * panel["earned"]:
        yield f"{len(paid):,} turns were judged, where the rate pays for {panel['earned']:,.0f}"

    expected = defaultdict(list)
    for each in judgments:
        if each["run_id"] in counted:
            for metric, score in each["scores"].items():
                expected[*counted[each["run_id"]], metric].append(score)
    judged_metrics = {metric for each in judgments for metric in each["scores"]}
    wrong = 0
    for each in watcher.sql(
        "SELECT * FROM user_scores WHERE experiment = %s AND agent = %s", experiment, agent
    ):
        if each["metric"] in judged_metrics:
            scores = expected.pop((each["user_id"], each["variant"], each["metric"]), [])
            wrong += len(scores) != each["count"] or abs(sum(scores) - each["total"]) > 1e-9
    if wrong or expected:
        yield f"{wrong + len(expected):,} users' sums are not those of their counted turns"
