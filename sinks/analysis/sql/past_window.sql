-- The weeks from which earlier values are taken, unless the agent had no turn then. They end before
-- the first turn that names the experiment: a rehearsal has the same draw, and so the same effect.
WITH past AS (
    SELECT least(%(launch)s, %(starts_at)s, min(first.time)) AS until
    FROM unnest(%(labels)s::text[]) label LEFT JOIN LATERAL (
        SELECT time FROM exposures WHERE experiment = %(experiment)s AND variant = label
        ORDER BY time LIMIT 1
    ) first ON true
)
SELECT until - %(window)s AS since, until FROM past WHERE EXISTS (
    SELECT FROM runs WHERE agent = %(agent)s AND time >= until - %(window)s AND time < until
)
