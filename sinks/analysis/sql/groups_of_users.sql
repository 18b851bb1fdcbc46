-- The groups whose figures these users have a part in. A move of a whole group names no user.
SELECT ARRAY(
    SELECT group_id FROM unnest(%(ids)s::text[]) id, LATERAL (
        SELECT group_id FROM assignments WHERE experiment = %(experiment)s AND user_id = id
        UNION ALL
        SELECT group_id FROM overrides WHERE experiment = %(experiment)s AND user_id = id
        UNION ALL
        SELECT group_id FROM outcomes WHERE metric = ANY(%(own)s) AND user_id = id
        OFFSET 0
    ) own
    WHERE group_id <> '' GROUP BY 1
)
