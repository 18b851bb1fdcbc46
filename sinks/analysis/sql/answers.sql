-- These ids' counted turns in a shadow experiment, oldest first, each with its values.
SELECT user_id, coalesce(group_id, ''), run_id, time, seen.variant, kind = 'shadow', shadow_of,
    coalesce(metrics, '{{}}'), (
        SELECT jsonb_object_agg(metric, value) FROM (
            VALUES {of_turns}
            UNION ALL SELECT metric, value FROM scores
            WHERE run_id = run.run_id AND source = 'reported' AND counted
            UNION ALL SELECT metric, value FROM judged_scores
            WHERE run_id = run.run_id AND experiment = %(experiment)s
        ) each (metric, value) WHERE value IS NOT NULL
    )
FROM unnest(%(ids)s::text[]) id, LATERAL (SELECT * FROM runs WHERE user_id = id OFFSET 0) run,
    LATERAL (
        SELECT variant FROM exposures
        WHERE run_id = run.run_id AND experiment = %(experiment)s AND NOT outside OFFSET 0
    ) seen
WHERE agent = %(agent)s AND kind IN ('chat', 'kb', 'shadow') AND NOT fallback
    AND seen.variant IS NOT NULL
ORDER BY time, run_id
