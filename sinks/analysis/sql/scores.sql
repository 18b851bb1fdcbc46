-- The sums of these ids' counted scores, and of their turns' own metrics. Which of a judge's scores
-- count is decided here, so those are summed here too, as decimals, which add up alike in any order.
SELECT own.* FROM unnest(%(ids)s::text[]) id, LATERAL (
    SELECT user_id, group_id, variant, metric, total, count, nonzero > 0 OR abs(total) > 1e-9
    FROM user_scores
    WHERE experiment = %(experiment)s AND user_id = id AND agent = %(agent)s AND count > 0
    UNION ALL
    SELECT user_id, group_id, variant, metric, sum(value::text::numeric)::float8, count(*),
        bool_or(value <> 0)
    FROM judged_scores WHERE experiment = %(experiment)s AND user_id = id GROUP BY 1, 2, 3, 4
    OFFSET 0
) own
