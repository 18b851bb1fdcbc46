-- Totals and runs are read by environment. Production is '', and has all the totals up to now.

CREATE FUNCTION environment_key(environment text) RETURNS text IMMUTABLE LANGUAGE sql
RETURN CASE WHEN lower(coalesce(environment, '') COLLATE "C") IN ('', 'production', 'prod') THEN ''
    ELSE lower(environment COLLATE "C") END;

CREATE INDEX runs_elsewhere ON runs (agent, environment_key(environment), time)
    WHERE environment_key(environment) <> '';

ALTER TABLE buckets ADD environment text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT buckets_pkey,
    ADD PRIMARY KEY (width, agent, start, experiment, variant, metric, is_repeat, environment);
ALTER TABLE bucket_additions ADD environment text COLLATE "C" NOT NULL DEFAULT '';

CREATE OR REPLACE VIEW bucket_parts AS
SELECT width, agent, start, experiment, variant, metric, count, total, sketch, is_repeat, environment
FROM buckets
UNION ALL
SELECT width, agent, coalesce(start - start % nullif(width, 0), 0), experiment, variant, metric,
    count, total, sketch, is_repeat, environment
FROM bucket_additions, unnest(ARRAY[60, 3600, 0]) width;

CREATE OR REPLACE VIEW analytics.minutes AS
SELECT to_timestamp(start) AS minute, agent, nullif(experiment, '') AS experiment,
    nullif(variant, '') AS variant, metric, sum(count)::bigint AS count, sum(total) AS total,
    CASE WHEN abs(sum(total)) < 1e-300 THEN 0 ELSE sum(total) / sum(count)::bigint END AS mean,
    width AS seconds, coalesce(nullif(environment, ''), 'production') AS environment
FROM bucket_parts, retention
WHERE width = CASE WHEN start < minutes_before THEN 3600 ELSE 60 END AND NOT is_repeat
GROUP BY width, start, agent, bucket_parts.experiment, bucket_parts.variant, metric,
    bucket_parts.environment
HAVING sum(count) > 0;
