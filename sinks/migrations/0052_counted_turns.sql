DROP INDEX runs_by_variant;
ALTER TABLE runs DROP outside;

-- A user's turn in one variant of one experiment, without its text.
CREATE VIEW exposed_turns AS
SELECT run_id, e.time, e.experiment, e.variant, e.epoch, outside, user_id, group_id, agent, kind,
    fallback, environment, thread_id, status, error, latency_ms, input_tokens, output_tokens,
    cost_usd, metrics, tags
FROM exposures e, LATERAL (
    SELECT user_id, group_id, agent, kind, fallback, environment, thread_id, status, error,
        latency_ms, input_tokens, output_tokens, cost_usd, metrics, tags
    FROM runs WHERE run_id = e.run_id OFFSET 0
) run
WHERE e.variant IS NOT NULL AND kind IN ('chat', 'kb');

-- Those that an experiment counts, if they are in their unit's own variant.
CREATE VIEW counted_turns AS SELECT * FROM exposed_turns WHERE NOT fallback AND NOT outside;

CREATE VIEW analytics.exposures AS
SELECT run_id, e.time, user_id, group_id, agent, e.experiment, e.variant,
    e.variant IS NOT NULL AND kind IN ('chat', 'kb') AND NOT fallback AND NOT outside AS counted
FROM exposures e JOIN runs USING (run_id) WHERE kind <> 'eval-benchmark';

CREATE VIEW analytics.links AS SELECT guest_id, user_id, time FROM links;

CREATE OR REPLACE VIEW analytics.runs AS
SELECT run_id, time, user_id, agent, experiment, variant, epoch, prompt_version, fallback, kind,
    status, error, latency_ms, model, input_tokens, output_tokens, cached_tokens, cost_usd,
    input, output, contexts, reference, thread_id, message_id, trace_id, metrics, tags,
    environment, cache_write_tokens, model_calls, history, tool_calls, variables, group_id
FROM runs WHERE kind <> 'eval-benchmark';

CREATE OR REPLACE VIEW analytics.outcomes AS
SELECT outcome_id, time, user_id, metric, value, environment, group_id FROM outcomes;
