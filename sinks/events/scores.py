"""Stores scores from any source: the latest wins, the totals follow, and the topic is told."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from ...schemas.events import SHADOW
from ...schemas.records import ScoreRecord, ScoreSource
from ...schemas.topics import SCORES
from ..database import Connection, Row, as_arrays, as_json, rows, unnested
from ..kafka.outbox import publish, record_id
from ..totals.fold import RunFacts, Totals

ON_REQUEST = "request"
# Before the id of an experiment that pins another judge than the run's oldest does.
FOR_EXPERIMENT = "for "
# Stored for the rating "none", so that no older rating can return.
TAKEN_BACK = 0


class Score(NamedTuple):
    run: RunFacts
    metric: str
    value: float
    source: ScoreSource
    time: datetime
    # The rater, ON_REQUEST for a judgment that a person asked for, or see FOR_EXPERIMENT.
    author: str = ""
    evaluator_version: str | None = None
    reason: str | None = None
    # The value of this metric in the turn itself, which the first reported score replaces.
    in_turn: float | None = None
    # The experiments that it is a score for, unless it is for all of the run's.
    only: Collection[str | None] | None = None
    # Its conversation went on, and was judged again.
    is_replaced: bool = False

    @property
    def is_taken_back(self) -> bool:
        return self.metric == "rating" and self.value == TAKEN_BACK

    @property
    def counted(self) -> bool:
        return self.is_of_live_traffic and not (self.is_taken_back or self.is_replaced)

    @property
    def is_of_live_traffic(self) -> bool:
        requested = self.source == "judge" and self.author == ON_REQUEST
        # Nobody saw a shadow, so nobody can have rated it.
        is_unseen = self.metric == "rating" and self.run.kind == SHADOW
        is_by_hand = requested or is_unseen or self.source == "admin_manual"
        return not (is_by_hand or self.run.kind == "eval-benchmark")


_UPSERT = f"""
    INSERT INTO scores AS stored
        (run_id, metric, author, source, value, counted, time, evaluator_version, reason)
    {unnested("text text text text float8 bool timestamptz text text")}
    ON CONFLICT (run_id, metric, author) DO UPDATE SET
        source = excluded.source, value = excluded.value, counted = excluded.counted,
        time = excluded.time, evaluator_version = excluded.evaluator_version,
        reason = excluded.reason, revision = stored.revision + 1,
        replaced = CASE WHEN stored.counted THEN stored.value END
    WHERE (excluded.time, excluded.value, excluded.source)
        > (stored.time, stored.value, stored.source)
    RETURNING run_id, metric, author, replaced, revision
"""
_EXPOSURES = """
    SELECT run_id, experiment, variant, outside FROM exposures WHERE run_id = ANY(%s::text[])
"""


async def store_scores(db: Connection, scores: Iterable[Score], totals: Totals) -> None:
    """Folds what changed into `totals`, which the caller then passes to `add_totals`."""
    latest = {
        (score.run.run_id, score.metric, score.author): score
        for score in sorted(scores, key=lambda score: (score.time, score.value, score.source))
    }
    if not latest:
        return
    upserts = [
        (*key, s.source, s.value, s.counted, s.time, s.evaluator_version, s.reason)
        for key, s in sorted(latest.items())
    ]
    records, changes = [], await rows(db, _UPSERT, as_arrays(upserts))
    exposures = await exposures_of(db, (score.run for score in latest.values()))
    for changed in changes:
        score = latest[changed["run_id"], changed["metric"], changed["author"]]
        replaced = score.in_turn if changed["revision"] == 1 else changed["replaced"]
        exposed = exposures[score.run.run_id]
        if score.only is not None:
            exposed = [run for run in exposed if run.experiment in score.only]
        for run in exposed:
            if replaced is not None:
                totals.add_score(run, score.metric, -1, -replaced)
            if score.counted:
                totals.add_score(run, score.metric, 1, score.value)
        if score.run.kind != "eval-benchmark":
            records.append((score.run.user_id, score_record(score, changed["revision"], exposed)))
    await publish(db, SCORES, records)


async def exposures_of(db: Connection, runs: Iterable[RunFacts]) -> dict[str, list[RunFacts]]:
    """By id, each run as each of its experiments sees it. One that is in none stands for itself."""
    by_id = {run.run_id: run for run in runs}
    exposed: dict[str, list[RunFacts]] = {}
    ids = [id for id, run in by_id.items() if run.experiment]
    for each in await rows(db, _EXPOSURES, as_arrays(zip(ids))) if ids else ():
        run = by_id[each["run_id"]]
        seen = run._replace(**each, is_repeat=each["experiment"] != run.experiment)
        exposed.setdefault(run.run_id, []).append(seen)
    return {id: exposed.get(id, [run]) for id, run in by_id.items()}


def score_record(score: Score, revision: int, exposures: Collection[RunFacts]) -> ScoreRecord:
    run = score.run
    if score.source == "judge" and score.author.startswith(FOR_EXPERIMENT):
        own = score.author.removeprefix(FOR_EXPERIMENT)
        run = next((each for each in exposures if each.experiment == own), run)
    return ScoreRecord(
        id=record_id(run.run_id, score.metric, score.author),
        revision=revision,
        time=score.time,
        run_id=run.run_id,
        user_id=run.user_id,
        group_id=run.group_id,
        agent=run.agent,
        experiment=run.experiment,
        variant=run.variant,
        experiments={
            each.experiment: each.variant
            for each in exposures
            if each.experiment and each.variant and not (each.fallback or each.outside)
        },
        metric=score.metric,
        value=None if score.is_taken_back else score.value,
        source=score.source,
        evaluator_version=score.evaluator_version,
        counted=score.is_of_live_traffic and run.kind != SHADOW and not score.is_replaced,
        superseded=score.is_replaced,
    )


def facts_of(run: Row) -> RunFacts:
    """From a row that has the columns of `runs`."""
    return RunFacts(**{name: run[name] for name in RunFacts._fields if name in run})


async def feedback_on(db: Connection, run_ids: Collection[str]) -> list[Row]:
    """The ratings and reported scores that these runs have now."""
    return await rows(
        db,
        """
        SELECT run_id, metric, nullif(author, '') AS user_id, source, value, reason, time,
            CASE WHEN metric = 'rating' THEN value END AS rating
        FROM scores WHERE run_id = ANY(%s) AND source <> 'judge'
            AND (metric, value) <> ('rating', 0)
        ORDER BY time, author
        """,
        [list(run_ids)],
    )


async def counted_scores(db: Connection, run_ids: Collection[str]) -> dict[str, dict[str, float]]:
    """By run, then metric. Several ratings give their mean."""
    found = await rows(
        db,
        """
        SELECT run_id, json_object_agg(metric, mean) AS scores FROM (
            SELECT run_id, metric, avg(value) AS mean FROM scores
            WHERE run_id = ANY(ARRAY(SELECT jsonb_array_elements_text(%s::jsonb))) AND counted
            GROUP BY 1, 2
        ) means GROUP BY run_id
        """,
        [as_json(list(run_ids))],
    )
    return {each["run_id"]: each["scores"] for each in found}
