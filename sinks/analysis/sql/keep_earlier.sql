-- Reads the past of those of these ids that have entered, and whose past has not been read yet.
INSERT INTO earlier_values
SELECT %(experiment)s, wanted, (
    WITH turn AS MATERIALIZED (
        SELECT * FROM (SELECT * FROM runs WHERE user_id = wanted OFFSET 0) own
        WHERE agent = %(agent)s AND time >= %(since)s AND time < %(until)s AND NOT fallback
            AND kind IN ('chat', 'kb') AND is_in_environments(environment, %(environments)s)
    ), amounts (metric, amount) AS (
        SELECT metric, amount FROM turn, LATERAL (VALUES ('turns', 1), {of_turns}) each (metric, amount)
        UNION ALL
        SELECT name, coalesce((
            SELECT avg(value) FROM scores
            WHERE run_id = turn.run_id AND metric = name AND counted
                -- A judge's score may come later. A person's may then be swayed by their variant.
                AND (source = 'judge' OR time < %(until)s)
        ), CASE WHEN name = ANY(%(own)s) THEN (metrics -> name)::float8 END)
        FROM turn, unnest(%(scored)s::text[]) name
        UNION ALL
        SELECT metric, value FROM (
            SELECT * FROM outcomes WHERE metric = ANY(%(own)s) AND user_id = wanted OFFSET 0
        ) own
        WHERE time >= %(since)s AND time < %(until)s AND is_among(%(agent)s, only_agents)
            AND is_in_environments(environment, %(environments)s)
    )
    SELECT jsonb_object_agg(metric, sums) FROM (
        SELECT metric, jsonb_build_array(sum(amount), count(amount), bool_or(amount <> 0)) AS sums
        FROM amounts WHERE amount IS NOT NULL AND metric = ANY(%(deciding)s::text[] || 'turns'::text)
        GROUP BY metric
    ) summed
)
FROM unnest(%(ids)s::text[]) wanted
WHERE NOT EXISTS (
    SELECT FROM earlier_values WHERE experiment = %(experiment)s AND user_id = wanted OFFSET 0
) AND NOT EXISTS (
    SELECT FROM erased WHERE (kind, digest) = ('user', sha256(convert_to(wanted, 'UTF8'))) OFFSET 0
)
