"""What was done to an agent, and what its turns began to name."""

from datetime import datetime

from ..database import Connection, Row, rows

_CHANGES = """
    WITH logged AS (
        SELECT time, action, subject, detail FROM audit_log
        WHERE time >= %(since)s AND action = ANY(%(actions)s)
    )
    SELECT time, action, coalesce(detail->>'after', name) AS name FROM logged JOIN prompts
        ON subject IN (agent || '/' || name, agent || '/' || name || ' in production')
    WHERE agent = %(agent)s AND action IN ('set_default', 'unset_default')
    UNION ALL
    SELECT time, action, detail->>'after' FROM logged
    WHERE action = 'promote_default'
        AND regexp_replace(subject, '^(.*) from .*$', '\\1') = %(agent)s
    UNION ALL
    SELECT time, action, NULL FROM logged
    WHERE action = 'set_judging' AND subject = %(agent)s
        OR action = 'save_rubric' AND subject = ANY(%(rubrics)s)
    UNION ALL
    -- Whoever may see this agent may not see an experiment that has other agents too.
    SELECT time, action, CASE json_array_length(body->'agents') WHEN 1 THEN subject END
    FROM logged JOIN experiments ON id = split_part(subject, '/', 1)
    WHERE id = ANY(%(experiments)s) AND action = ANY(%(of_experiments)s)
    UNION ALL
    SELECT first_seen, field, CASE WHEN user_id IS NULL OR NOT %(to_keep)s THEN name END
    FROM sightings named
    WHERE agent = %(agent)s AND first_seen >= %(since)s AND first_seen > (
        SELECT min(first_seen) FROM sightings WHERE (agent, field) = (named.agent, named.field)
    )
    ORDER BY 1 DESC LIMIT %(limit)s
"""
_OF_EXPERIMENTS = ["start_experiment", "ship", "roll_back", "disable_variant", "end_experiment"]
_OF_AGENTS = ["set_default", "unset_default", "promote_default", "set_judging", "save_rubric"]
_MOST = 100


async def read_changes(
    db: Connection,
    agent: str,
    rubrics: list[str],
    experiments: list[str],
    since: datetime,
    to_keep: bool,
) -> list[Row]:
    """The `time`, `action` and any `name` of each, newest first."""
    given = {"agent": agent, "rubrics": rubrics, "experiments": experiments, "since": since}
    given |= {"actions": _OF_AGENTS + _OF_EXPERIMENTS, "of_experiments": _OF_EXPERIMENTS}
    return await rows(db, _CHANGES, given | {"to_keep": to_keep, "limit": _MOST})
