-- These ids' picks that cost something or gave no score. Scores are in scores.sql.
SELECT user_id, group_id, variant, evaluator, status, NOT superseded, coalesce(tokens, 0), cost_usd
FROM unnest(%(ids)s::text[]) id, LATERAL (
    SELECT * FROM ranked_picks
    WHERE experiment = %(experiment)s AND user_id = id AND (tokens > 0 OR status <> 'scored')
    OFFSET 0
) own
