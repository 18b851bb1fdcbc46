-- Whom a span itself names, so that erasure finds it after its trace is forgotten.
ALTER TABLE spans ADD user_id text COLLATE "C";

-- This id stands for everyone who is not named, so its erasure must not drop their later turns.
DELETE FROM erased WHERE (kind, digest) = ('user', sha256('anonymous'));

-- No batch stores text from before `text_before`, and the purge has come as far as
-- `blanked_before`. It starts over, since it now reaches more. Before `minutes_before`, which is
-- a whole hour in Unix seconds, only the hours' buckets are kept.
ALTER TABLE retention ADD blanked_before timestamptz NOT NULL DEFAULT 'epoch',
    ADD minutes_before bigint NOT NULL DEFAULT 0;

-- What earlier purges left behind.
UPDATE judgments SET reason = 'its reason was purged'
WHERE id IN (SELECT id FROM kept_judgments) AND status IN ('failed', 'not_applicable');
UPDATE user_turns SET (first_tags, tag_times) = (
    SELECT jsonb_object_agg(key, value),
        jsonb_object_agg(key, tag_times -> key) FILTER (WHERE tag_times ? key)
    FROM jsonb_each(first_tags), retention
    WHERE (tag_times -> key)::numeric >= extract(epoch FROM rows_before) OR EXISTS (
        SELECT FROM experiments WHERE id = experiment AND (body -> 'plan' -> 'segments')::jsonb ? key
    )
)
WHERE jsonb_typeof(first_tags) = 'object'
    AND first_time < (SELECT rows_before FROM retention WHERE rows_before <= now());

-- From when a report's text is retained. Null once it has been purged.
ALTER TABLE reports ADD text_time timestamptz DEFAULT now();
UPDATE reports SET text_time = least(
    now(), substring(body::text FROM '"time": ?"(.{19})')::timestamp AT TIME ZONE 'UTC'
);
CREATE INDEX reports_with_text ON reports (text_time) WHERE text_time IS NOT NULL;

-- An experiment's latest minute is found without going through the agent's others.
CREATE INDEX buckets_by_experiment ON buckets (experiment, agent, width, start)
    WHERE experiment <> '';

CREATE OR REPLACE VIEW analytics.minutes AS
SELECT to_timestamp(start) AS minute, agent, nullif(experiment, '') AS experiment,
    nullif(variant, '') AS variant, metric, sum(count)::bigint AS count, sum(total) AS total,
    CASE WHEN abs(sum(total)) < 1e-300 THEN 0 ELSE sum(total) / sum(count)::bigint END AS mean,
    width AS seconds
FROM bucket_parts, retention WHERE width = CASE WHEN start < minutes_before THEN 3600 ELSE 60 END
GROUP BY width, start, agent, bucket_parts.experiment, bucket_parts.variant, metric
HAVING sum(count) > 0;
