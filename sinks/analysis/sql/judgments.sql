-- These ids' sampled judgments that cost something or gave no score. Scores are in scores.sql.
SELECT user_id,
    coalesce((SELECT group_id FROM runs WHERE %(by_group)s AND run_id = own.run_id), ''),
    variant, evaluator, status, NOT of_fallback AND NOT superseded, coalesce(tokens, 0), cost_usd
FROM unnest(%(ids)s::text[]) wanted, LATERAL (
    SELECT * FROM judgments
    WHERE experiment = %(experiment)s AND user_id = wanted AND agent = %(agent)s AND NOT requested
    OFFSET 0
) own
WHERE tokens > 0 OR status <> 'scored'
