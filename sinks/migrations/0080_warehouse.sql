-- What a warehouse needs: experiments, verdicts, and a time to load by.

-- Transactions commit in another order than they begin. So a row holds when its transaction began,
-- and this table gives that transaction a time as it commits.
CREATE TABLE commits (written_at timestamptz PRIMARY KEY, stored_at timestamptz);
CREATE INDEX commits_in_order ON commits (stored_at);
INSERT INTO commits VALUES (now(), now());

ALTER TABLE runs ADD written_at timestamptz NOT NULL DEFAULT now();
ALTER TABLE scores ADD written_at timestamptz NOT NULL DEFAULT now();
ALTER TABLE outcomes ADD written_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX runs_by_writing ON runs (written_at);
CREATE INDEX scores_by_writing ON scores (written_at);
CREATE INDEX outcomes_by_writing ON outcomes (written_at);

CREATE FUNCTION note_commit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- If another began in the same microsecond, its rows are loaded again.
    INSERT INTO commits VALUES (now())
    ON CONFLICT (written_at) DO UPDATE SET stored_at = NULL WHERE commits.stored_at IS NOT NULL;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_commit AFTER INSERT ON runs EXECUTE FUNCTION note_commit();
CREATE TRIGGER note_commit AFTER INSERT OR UPDATE ON scores EXECUTE FUNCTION note_commit();
CREATE TRIGGER note_commit AFTER INSERT ON outcomes EXECUTE FUNCTION note_commit();

-- It runs inside COMMIT, and the lock lasts until others see the rows. No client can hold it.
CREATE FUNCTION time_commit() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(TG_RELID::integer, 0);
    UPDATE commits SET stored_at = greatest(
        clock_timestamp(), (SELECT max(stored_at) + interval '1 microsecond' FROM commits)
    ) WHERE written_at = NEW.written_at;
    RETURN NULL;
END
$$;
CREATE CONSTRAINT TRIGGER time_commit AFTER INSERT OR UPDATE ON commits INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.stored_at IS NULL) EXECUTE FUNCTION time_commit();

CREATE FUNCTION note_rewriting() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.written_at = now();
    RETURN NEW;
END
$$;
CREATE TRIGGER note_rewriting BEFORE UPDATE ON scores FOR EACH ROW EXECUTE FUNCTION note_rewriting();

CREATE FUNCTION drop_commits() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM commits WHERE written_at = ANY(ARRAY(
        SELECT written_at FROM commits c
        WHERE written_at = ANY(ARRAY(SELECT DISTINCT written_at FROM deleted))
            AND NOT EXISTS (SELECT FROM runs WHERE written_at = c.written_at OFFSET 0)
            AND NOT EXISTS (SELECT FROM scores WHERE written_at = c.written_at OFFSET 0)
            AND NOT EXISTS (SELECT FROM outcomes WHERE written_at = c.written_at OFFSET 0)
        FOR UPDATE SKIP LOCKED
    ));
    RETURN NULL;
END
$$;
CREATE TRIGGER drop_commits AFTER DELETE ON runs
REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION drop_commits();
CREATE TRIGGER drop_commits AFTER DELETE ON scores
REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION drop_commits();

CREATE OR REPLACE VIEW analytics.runs AS
SELECT run_id, time, user_id, agent, experiment, variant, epoch, prompt_version, fallback, kind,
    status, error, latency_ms, model, input_tokens, output_tokens, cached_tokens, cost_usd,
    input, output, contexts, reference, thread_id, message_id, trace_id, metrics, tags,
    environment, cache_write_tokens, model_calls, history, tool_calls, variables, group_id,
    audio_input_tokens, audio_output_tokens, commits.stored_at
FROM runs LEFT JOIN commits USING (written_at) WHERE kind <> 'eval-benchmark';

CREATE OR REPLACE VIEW analytics.outcomes AS
SELECT outcome_id, time, user_id, metric, value, environment, group_id, commits.stored_at
FROM outcomes LEFT JOIN commits USING (written_at);

CREATE OR REPLACE VIEW analytics.scores AS
SELECT s.run_id, s.time, r.time AS run_time, r.user_id, r.agent,
    coalesce(own.experiment, r.experiment) AS experiment,
    coalesce(own.variant, r.variant) AS variant,
    s.metric, s.value, s.source, s.counted, s.evaluator_version, s.reason,
    s.source = 'judge' AND s.counted AND EXISTS (
        SELECT FROM counted_turns turn JOIN panels USING (experiment, agent)
        WHERE run_id = s.run_id AND experiment = coalesce(own.experiment, r.experiment)
            AND NOT EXISTS (
                SELECT FROM judged_scores
                WHERE (run_id, experiment, metric) = (s.run_id, turn.experiment, s.metric) OFFSET 0
            )
        OFFSET 0
    ) AS superseded,
    md5(ROW(s.run_id, s.metric, s.author)::text) AS id, commits.stored_at
FROM scores s JOIN runs r USING (run_id) LEFT JOIN commits ON commits.written_at = s.written_at
LEFT JOIN exposures own ON s.source = 'judge' AND starts_with(s.author, 'for ')
    AND own.run_id = s.run_id AND own.experiment = substr(s.author, 5)
WHERE r.kind <> 'eval-benchmark' AND (s.metric, s.value) <> ('rating', 0);

CREATE VIEW analytics.experiments AS
SELECT id AS experiment, variant ->> 'label' AS variant, place = 1 AS is_control,
    body ->> 'agent' AS agent, body ->> 'status' AS status, body ->> 'hypothesis' AS hypothesis,
    body #>> '{plan,primary}' AS primary_metric, (variant ->> 'weight')::float8 AS weight,
    coalesce((variant ->> 'disabled')::boolean, false) AS disabled,
    coalesce(body ->> 'shipped' = variant ->> 'label', false) AS shipped,
    (body ->> 'started_at')::timestamptz AS started_at,
    (body ->> 'ended_at')::timestamptz AS ended_at,
    (variant -> 'params')::jsonb AS params, (body -> 'plan')::jsonb AS plan
FROM experiments, json_array_elements(body -> 'variants') WITH ORDINALITY AS listed (variant, place);

CREATE VIEW analytics.verdicts AS
SELECT experiment, revision, time, body #>> '{verdict,decision}' AS decision,
    body #>> '{verdict,variant}' AS variant, body #>> '{verdict,reason}' AS reason,
    body #>> '{verdict,evidence}' AS evidence, body::jsonb AS results
FROM decisions;
