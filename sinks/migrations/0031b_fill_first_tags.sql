-- In batches of user_turns.
-- Some rows have no first turn yet, and a running experiment's lack the tags of later turns.
WITH stale AS (
    SELECT experiment, user_id, agent, variant FROM user_turns
    WHERE turns > 0 AND (first_time IS NULL OR turns > 1 AND experiment IN (
        SELECT id FROM experiments WHERE body ->> 'status' = 'running'
    ))
), counted AS MATERIALIZED (
    SELECT stale.*, time, tags FROM stale JOIN LATERAL (
        -- By the user's index: a plain join could read all runs for each batch.
        SELECT * FROM runs WHERE user_id = stale.user_id OFFSET 0
    ) theirs USING (experiment, agent, variant)
    WHERE kind IN ('chat', 'kb') AND NOT fallback AND NOT outside
), found AS (
    SELECT experiment, user_id, agent, variant, min(time) AS first_time,
        jsonb_object_agg(key, value) FILTER (WHERE key IS NOT NULL) AS tags,
        jsonb_object_agg(key, extract(epoch FROM time)) FILTER (WHERE key IS NOT NULL) AS times
    FROM (
        SELECT DISTINCT ON (experiment, user_id, agent, variant, key) *
        FROM counted, LATERAL (
            SELECT * FROM jsonb_each_text(tags) WHERE value <> '' UNION ALL SELECT NULL, NULL
        ) tag
        ORDER BY experiment, user_id, agent, variant, key, time, value COLLATE "C"
    ) earliest GROUP BY 1, 2, 3, 4
)
UPDATE user_turns stored SET first_time = least(stored.first_time, found.first_time),
    (first_tags, tag_times) = (SELECT * FROM earliest_tags(
        stored.first_tags, NULL, stored.first_time, found.tags, found.times, found.first_time
    ))
FROM found WHERE (stored.experiment, stored.user_id, stored.agent, stored.variant)
    = (found.experiment, found.user_id, found.agent, found.variant);
