CREATE OR REPLACE VIEW analytics.minutes AS
SELECT to_timestamp(start) AS minute, agent, nullif(experiment, '') AS experiment,
    nullif(variant, '') AS variant, metric, sum(count)::bigint AS count, sum(total) AS total,
    CASE WHEN abs(sum(total)) < 1e-300 THEN 0 ELSE sum(total) / sum(count)::bigint END AS mean,
    width AS seconds, coalesce(nullif(environment, ''), 'production') AS environment
FROM bucket_parts, retention
WHERE width IN (86400, CASE WHEN start < minutes_before THEN 3600 ELSE 60 END) AND NOT is_repeat
GROUP BY width, start, agent, bucket_parts.experiment, bucket_parts.variant, metric,
    bucket_parts.environment
HAVING sum(count) > 0;
