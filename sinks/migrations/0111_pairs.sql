ALTER TABLE contributions ADD shadow text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT contributions_pkey, ADD PRIMARY KEY (experiment, unit, shadow);

CREATE OR REPLACE VIEW exposed_turns AS
SELECT run_id, e.time, e.experiment, e.variant, e.epoch, outside, user_id, group_id, agent, kind,
    fallback, environment, thread_id, status, error, latency_ms, input_tokens, output_tokens,
    cost_usd, metrics, tags
FROM exposures e, LATERAL (
    SELECT user_id, group_id, agent, kind, fallback, environment, thread_id, status, error,
        latency_ms, input_tokens, output_tokens, cost_usd, metrics, tags
    FROM runs WHERE run_id = e.run_id OFFSET 0
) run
WHERE e.variant IS NOT NULL AND kind IN ('chat', 'kb', 'shadow');

CREATE OR REPLACE VIEW analytics.exposures AS
SELECT run_id, e.time, user_id, group_id, agent, e.experiment, e.variant,
    e.variant IS NOT NULL AND kind IN ('chat', 'kb', 'shadow') AND NOT fallback AND NOT outside
        AS counted
FROM exposures e JOIN runs USING (run_id) WHERE kind <> 'eval-benchmark';

CREATE OR REPLACE VIEW analytics.runs AS
SELECT run_id, time, user_id, agent, experiment, variant, epoch, prompt_version, fallback, kind,
    status, error, latency_ms, model, input_tokens, output_tokens, cached_tokens, cost_usd,
    texts.input, texts.output,
    coalesce(texts.contexts, shared_items(slot, context_digests)) AS contexts,
    texts.reference, thread_id, message_id, trace_id, metrics, tags,
    environment, cache_write_tokens, model_calls,
    coalesce(texts.history, shared_items(slot, history_digests)) AS history,
    texts.tool_calls, texts.variables, group_id,
    audio_input_tokens, audio_output_tokens, commits.stored_at, shadow_of
FROM runs LEFT JOIN texts USING (slot, time, run_id) LEFT JOIN commits USING (written_at)
WHERE kind <> 'eval-benchmark';
