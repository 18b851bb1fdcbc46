-- It keeps its plan. In a view, every query would spend milliseconds planning for each partition.
CREATE FUNCTION text_at(in_slot smallint, at timestamptz, id text) RETURNS texts
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN (SELECT texts FROM texts WHERE (slot, time, run_id) = (in_slot, at, id));
END
$$;

CREATE VIEW run_texts AS
SELECT runs.run_id, own.input, own.output, own.reference, own.tool_calls, own.variables,
    coalesce(own.contexts, shared_items(own.slot, context_digests)) AS contexts,
    coalesce(own.history, shared_items(own.slot, history_digests)) AS history
FROM runs, text_at(runs.slot, runs.time, runs.run_id) own;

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
