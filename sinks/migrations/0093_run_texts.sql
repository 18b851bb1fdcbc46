-- Postgres would reckon a look-up as one in every partition, and sooner read them all.
CREATE VIEW run_texts AS
SELECT run_id, own.input, own.output, own.reference, own.tool_calls, own.variables,
    coalesce(own.contexts, shared_items(slot, context_digests)) AS contexts,
    coalesce(own.history, shared_items(slot, history_digests)) AS history
FROM runs LEFT JOIN LATERAL (
    SELECT input, output, reference, tool_calls, variables, contexts, history,
        context_digests, history_digests
    FROM texts WHERE (slot, time, run_id) = (runs.slot, runs.time, runs.run_id) OFFSET 0
) own ON true;

CREATE OR REPLACE VIEW analytics.runs AS
SELECT run_id, time, user_id, agent, experiment, variant, epoch, prompt_version, fallback, kind,
    status, error, latency_ms, model, input_tokens, output_tokens, cached_tokens, cost_usd,
    texts.input, texts.output,
    coalesce(texts.contexts, shared_items(slot, context_digests)) AS contexts,
    texts.reference, thread_id, message_id, trace_id, metrics, tags,
    environment, cache_write_tokens, model_calls,
    coalesce(texts.history, shared_items(slot, history_digests)) AS history,
    texts.tool_calls, texts.variables, group_id,
    audio_input_tokens, audio_output_tokens, commits.stored_at
FROM runs LEFT JOIN texts USING (slot, time, run_id) LEFT JOIN commits USING (written_at)
WHERE kind <> 'eval-benchmark';

ALTER TABLE runs DROP input, DROP output, DROP reference, DROP tool_calls, DROP variables,
    DROP contexts, DROP history;
