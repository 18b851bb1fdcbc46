"""Turns drawn at random for people to score, and their scores."""

from collections import Counter
from datetime import timedelta

from ...schemas.config.experiments import Experiment
from ..analysis.plans import scope
from ..database import Connection, Row, row, rows

# A conversation that ends with no answer is judged too.
_HAS_TEXT = """(
    output IS NOT NULL OR EXISTS (
        SELECT FROM picks JOIN runs own USING (run_id), retention
        WHERE (run_id, picks.experiment) = ({of}.run_id, %(experiment)s) AND began IS NOT NULL
            AND evaluator IN ({metric}, split_part({metric}, '.', 1)) AND own.time >= text_before
        OFFSET 0
    )
)"""


async def take_turns_drawing(db: Connection, experiment: str) -> None:
    """Waits for other draws in this experiment to commit."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('audits'), hashtext(%s))", [experiment])


async def offer_again(
    db: Connection, experiment: str, holder: str, hold: timedelta, most_held: int
) -> Row | None:
    """The longest wait for a review: past its hold, or the holder's own if they hold too many."""
    return await row(
        db,
        f"""
        WITH open AS (
            SELECT id, offered_at, coalesce(holder = %(holder)s, true) AS own
            FROM audits JOIN run_texts USING (run_id)
            WHERE audits.experiment = %(experiment)s AND value IS NULL
                AND {_HAS_TEXT.format(of="audits", metric="metric")}
        ), oldest AS (
            SELECT id FROM open
            WHERE offered_at <= now() - %(hold)s
                OR own AND (SELECT count(*) FROM open WHERE own) >= %(most)s
            ORDER BY offered_at LIMIT 1
        )
        UPDATE audits SET offered_at = now(), holder = %(holder)s FROM oldest
        WHERE audits.id = oldest.id AND value IS NULL RETURNING audits.*
        """,
        {"experiment": experiment, "holder": holder, "hold": hold, "most": most_held},
    )


async def count_drawn(db: Connection, experiment: str) -> Counter[tuple[str, str]]:
    """By metric and variant."""
    query = "SELECT metric, variant, count(*) FROM audits WHERE experiment = %s GROUP BY 1, 2"
    found = await rows(db, query, [experiment])
    return Counter({(each["metric"], each["variant"]): each["count"] for each in found})


async def draw(
    db: Connection, experiment: Experiment, metric: str, variant: str, holder: str
) -> Row | None:
    """Draws a user who has not been audited, then one of their judged turns that has its text.

    Where groups are the unit, the user is of a random group among those with the fewest audits.
    """
    return await row(
        db,
        f"""
        WITH candidates AS MATERIALIZED (
            SELECT user_id, group_id, CASE WHEN by_group THEN group_id ELSE '' END AS cluster
            FROM user_turns LEFT JOIN results USING (experiment)
            WHERE experiment = %(experiment)s AND agent = %(agent)s AND variant = %(variant)s
        ), clusters AS MATERIALIZED (
            SELECT cluster, random() + (
                SELECT count(*) FROM audits
                WHERE (experiment, metric, group_id) = (%(experiment)s, %(metric)s, cluster)
            ) AS place
            FROM candidates WHERE cluster <> '' GROUP BY cluster
        ), shuffled AS MATERIALIZED (
            SELECT user_id, group_id FROM candidates LEFT JOIN clusters USING (cluster)
            ORDER BY coalesce(place, 1), random()
        ), chosen AS (
            -- Users are tried in that order, up to the first who has such a turn.
            SELECT turn.*, shuffled.* FROM shuffled, LATERAL (
                SELECT run_id, value, output FROM (
                    SELECT run_id, value FROM judged_scores
                    WHERE (experiment, user_id, variant, metric)
                        = (%(experiment)s, shuffled.user_id, %(variant)s, %(metric)s)
                    OFFSET 0
                ) scored JOIN runs USING (run_id) JOIN run_texts USING (run_id)
                WHERE coalesce(group_id, '') = shuffled.group_id
                    AND {_HAS_TEXT.format(of="scored", metric="%(metric)s")}
                    AND EXISTS (
                        SELECT FROM assignments WHERE experiment = %(experiment)s
                            AND user_id = shuffled.user_id
                            AND (first_variant = %(variant)s OR kind = 'shadow')
                    )
                    AND NOT EXISTS (
                        SELECT FROM overrides
                        WHERE experiment = %(experiment)s AND user_id = shuffled.user_id
                        UNION ALL
                        SELECT FROM audits
                        WHERE experiment = %(experiment)s AND user_id = shuffled.user_id
                            AND metric = %(metric)s
                    )
                ORDER BY random() LIMIT 1
            ) turn
            LIMIT 1
        )
        INSERT INTO audits (
            experiment, metric, variant, user_id, group_id, run_id, judge_score, answer_length,
            holder
        )
        SELECT %(experiment)s, %(metric)s, %(variant)s, user_id, group_id, run_id, value,
            coalesce(length(output), 0), %(holder)s
        FROM chosen RETURNING *
        """,
        scope(experiment) | {"metric": metric, "variant": variant, "holder": holder},
    )


async def lock_audit(db: Connection, audit_id: str) -> Row | None:
    return await row(db, "SELECT * FROM audits WHERE id = %s FOR UPDATE", [audit_id])


async def store_review(
    db: Connection, audit_id: str, score: float, reviewer: str, holder: str
) -> None:
    await db.execute(
        "UPDATE audits SET value = %s, reviewer = %s, holder = %s, reviewed_at = now()"
        " WHERE id = %s",
        [score, reviewer, holder, audit_id],
    )


async def reopen(db: Connection, audit_id: str) -> None:
    await db.execute(
        "UPDATE audits SET value = NULL, reviewer = NULL, reviewed_at = NULL, offered_at = now()"
        " WHERE id = %s",
        [audit_id],
    )


async def last_review(db: Connection, experiment: str, holder: str) -> Row | None:
    return await row(
        db,
        "SELECT id, value FROM audits WHERE experiment = %s AND holder = %s AND value IS NOT NULL"
        " ORDER BY reviewed_at DESC LIMIT 1",
        [experiment, holder],
    )


async def reviewed(db: Connection, experiment: Experiment) -> list[Row]:
    """Each finished audit of a unit that counts, with the judge's mean for that unit."""
    return await rows(
        db,
        """
        SELECT metric, variant, unit, epoch, value, judge_score, answer_length,
            amounts[array_position(series, 'value:' || metric)] AS unit_mean
        FROM audits JOIN results USING (experiment)
        LEFT JOIN links ON guest_id = audits.user_id, LATERAL (
            SELECT unit, epoch, series, amounts FROM contributions
            WHERE experiment = %(experiment)s AND variant = audits.variant AND unit = unit_digest(
                CASE WHEN by_group THEN group_id END, coalesce(links.user_id, audits.user_id)
            ) OFFSET 0
        ) counted
        WHERE experiment = %(experiment)s AND value IS NOT NULL
        """,
        scope(experiment),
    )
