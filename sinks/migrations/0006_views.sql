-- For analysts. These columns keep their names and meaning; the tables behind them may change.
CREATE SCHEMA analytics;

CREATE VIEW analytics.runs AS
SELECT run_id, time, user_id, agent, experiment, variant, epoch, prompt_version, fallback, kind,
    status, error, latency_ms, model, input_tokens, output_tokens, cached_tokens, cost_usd,
    input, output, contexts, reference, thread_id, message_id, trace_id, metrics, tags
FROM runs WHERE kind <> 'eval-benchmark';

CREATE VIEW analytics.scores AS
SELECT run_id, s.time, r.time AS run_time, r.user_id, r.agent, r.experiment, r.variant,
    s.metric, s.value, s.source, s.counted, s.evaluator_version, s.reason
FROM scores s JOIN runs r USING (run_id) WHERE r.kind <> 'eval-benchmark';

CREATE VIEW analytics.judgments AS
SELECT run_id, agent, experiment, variant, evaluator, status, reason, requested, rubric_id,
    rubric_version, model, tokens, cost_usd, created_at, finished_at
FROM judgments;

-- The variant that the analysis counts each user for, unless they are overridden.
CREATE VIEW analytics.assignments AS
SELECT experiment, user_id, first_variant AS variant, first_epoch AS epoch, first_time AS time,
    EXISTS (
        SELECT FROM overrides o WHERE (o.experiment, o.user_id) = (a.experiment, a.user_id)
    ) AS overridden
FROM assignments a;

-- These outlast retention and erasure.
CREATE VIEW analytics.minutes AS
SELECT to_timestamp(start) AS minute, agent, nullif(experiment, '') AS experiment,
    nullif(variant, '') AS variant, metric, count, total, total / count AS mean
FROM buckets WHERE width = 60 AND count > 0;
