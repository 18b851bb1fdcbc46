-- A user's segment is the first value that they have, whichever of their turns brought it.

-- In Unix seconds, when each of `first_tags` came, if that was after `first_time`.
ALTER TABLE user_turns DROP first_run, ADD tag_times jsonb;

-- Of two sets of a user's tags, each tag's earlier value; at one time, the lesser.
CREATE FUNCTION earliest_tags(
    our_tags jsonb, our_times jsonb, our_first timestamptz,
    their_tags jsonb, their_times jsonb, their_first timestamptz,
    OUT tags jsonb, OUT times jsonb
) LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    SELECT jsonb_object_agg(key, value), jsonb_object_agg(key, since)
        FILTER (WHERE since > extract(epoch FROM least(our_first, their_first)))
    INTO tags, times FROM (
        SELECT DISTINCT ON (key) * FROM (
            SELECT *, coalesce((our_times -> key)::numeric, extract(epoch FROM our_first)) AS since
            FROM jsonb_each_text(our_tags)
            UNION ALL
            SELECT *, coalesce((their_times -> key)::numeric, extract(epoch FROM their_first))
            FROM jsonb_each_text(their_tags)
        ) each ORDER BY key, since, value COLLATE "C"
    ) earliest;
END
$$;

-- Some rows have no first turn yet, and a running experiment's lack the tags of later turns.
WITH stale AS (
    SELECT experiment, user_id, agent, variant FROM user_turns
    WHERE turns > 0 AND (first_time IS NULL OR turns > 1 AND experiment IN (
        SELECT id FROM experiments WHERE body ->> 'status' = 'running'
    ))
), counted AS MATERIALIZED (
    SELECT stale.*, time, tags FROM stale JOIN runs USING (experiment, user_id, agent, variant)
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
