-- Postgres refuses a quotient that underflows, so one tiny value made the whole view fail.
CREATE OR REPLACE VIEW analytics.minutes AS
SELECT to_timestamp(start) AS minute, agent, nullif(experiment, '') AS experiment,
    nullif(variant, '') AS variant, metric, sum(count)::bigint AS count, sum(total) AS total,
    CASE WHEN abs(sum(total)) < 1e-300 THEN 0 ELSE sum(total) / sum(count)::bigint END AS mean
FROM bucket_parts WHERE width = 60
GROUP BY start, agent, bucket_parts.experiment, bucket_parts.variant, metric
HAVING sum(count) > 0;
