-- These ids' outcomes that are of the experiment's metrics and environments, up to its end.
SELECT user_id, coalesce(group_id, ''), time, metric, value
FROM unnest(%(ids)s::text[]) id, LATERAL (
    SELECT * FROM outcomes WHERE metric = ANY(%(own)s) AND user_id = id OFFSET 0
) own
WHERE is_in_environments(environment, %(environments)s) AND is_among(%(agent)s, only_agents)
    AND coalesce(least(time, stored_at) <= %(ended_at)s, true)
