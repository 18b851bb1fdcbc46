-- The sums of these ids' counted scores, and of their turns' own metrics.
SELECT user_id, group_id, variant, metric, total, count, nonzero > 0 OR abs(total) > 1e-9
FROM unnest(%(ids)s::text[]) id, LATERAL (
    SELECT * FROM user_scores
    WHERE experiment = %(experiment)s AND user_id = id AND agent = %(agent)s OFFSET 0
) own
WHERE count > 0
