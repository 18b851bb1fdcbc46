-- Everyone who has entered in one of these groups, or has an outcome that names it.
SELECT ARRAY(
    SELECT user_id FROM unnest(%(groups)s::text[]) id, LATERAL (
        SELECT user_id FROM assignments
        WHERE experiment = %(experiment)s AND group_id <> '' AND group_id = id
        UNION ALL
        SELECT user_id FROM outcomes WHERE group_id = id AND metric = ANY(%(own)s)
        OFFSET 0
    ) own
    GROUP BY 1
)
