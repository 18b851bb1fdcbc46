-- When each of these ids was first seen in each of its groups, and in which variant.
SELECT user_id, group_id, first_time, first_variant, first_epoch
FROM unnest(%(ids)s::text[]) id, LATERAL (
    SELECT * FROM assignments WHERE experiment = %(experiment)s AND user_id = id OFFSET 0
) own
WHERE coalesce(first_time >= %(starts_at)s, true)
