"""Fills a running experiment with users, written straight into the sums that analysis reads."""

import psycopg

_STATEMENTS = (
    "SELECT setseed(0.5)",
    """
    CREATE TEMPORARY TABLE population ON COMMIT DROP AS
    SELECT md5(n::text)::uuid::text AS user_id, (%(labels)s::text[])[1 + n %% 2] AS variant,
        1 + floor(random() * 9)::int AS turns
    FROM generate_series(1, %(users)s) n
    """,
    """
    INSERT INTO assignments
        (experiment, user_id, variant, epoch, first_time, first_variant, first_epoch)
    SELECT %(experiment)s, user_id, variant, 1, now() - random() * interval '1 day', variant, 1
    FROM population
    """,
    """
    INSERT INTO user_turns (
        experiment, user_id, agent, variant, turns, fallbacks, errors,
        latency_count, latency_total, tokens_count, tokens_total, cost_count, cost_total
    )
    SELECT %(experiment)s, user_id, %(agent)s, variant, turns, 0, (random() < 0.01 * turns)::int,
        turns, turns * 2000 * random(), turns, turns * 900 * random(), turns, turns * random() / 100
    FROM population
    """,
    # A tenth of the turns are judged, which reaches about two users in five.
    """
    CREATE TEMPORARY TABLE judged ON COMMIT DROP AS
    SELECT user_id, variant, turn, random() AS score
    FROM population, generate_series(1, turns) turn WHERE random() + 0 * turn < 0.1
    """,
    """
    INSERT INTO judgments (run_id, evaluator, user_id, agent, experiment, variant, status, score)
    SELECT user_id || turn, 'context_overlap', user_id, %(agent)s, %(experiment)s, variant,
        'scored', score
    FROM judged
    """,
    """
    INSERT INTO user_scores (experiment, user_id, agent, variant, metric, count, total)
    SELECT %(experiment)s, user_id, %(agent)s, variant, 'context_overlap', count(*), sum(score)
    FROM judged GROUP BY user_id, variant
    UNION ALL
    SELECT %(experiment)s, user_id, %(agent)s, variant, 'rating', 1, 1 + floor(random() * 5)
    FROM population WHERE random() < 0.2
    """,
)


def populate(database_url, experiment, agent, labels, users):
    """Users with 1 to 9 turns each, split evenly between two variants that do not differ."""
    parameters = {"experiment": experiment, "agent": agent, "labels": labels, "users": users}
    with psycopg.connect(database_url) as db:
        for statement in _STATEMENTS:
            db.execute(statement, parameters)
