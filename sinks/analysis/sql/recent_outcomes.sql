-- The sums of the outcomes that have arrived in the window, for the users of one variant.
SELECT user_id, coalesce(recent.group_id, entry.group_id), sum(value), count(*), bool_or(value <> 0)
FROM (
    SELECT * FROM outcomes WHERE stored_at > now() - %(window)s AND metric = %(metric)s
        AND is_among(%(agent)s, only_agents)
) recent, LATERAL (
    SELECT group_id, first_variant, first_time
    FROM unnest(user_id || ARRAY(SELECT guest_id FROM links WHERE user_id = recent.user_id)) id,
        LATERAL (
            SELECT * FROM assignments WHERE experiment = %(experiment)s AND user_id = id OFFSET 0
        ) own
    WHERE coalesce(first_time >= %(starts_at)s, true) ORDER BY first_time LIMIT 1
) entry
WHERE first_variant = %(variant)s AND time >= first_time
    AND is_in_environments(environment, %(environments)s)
    AND NOT EXISTS (
        SELECT FROM overrides WHERE experiment = %(experiment)s AND user_id = recent.user_id OFFSET 0
    )
GROUP BY 1, 2
