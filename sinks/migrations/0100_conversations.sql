-- All the ids of whoever has this one: their guests' by time, and then the account's.
CREATE FUNCTION ids_of(id text) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    own text COLLATE "C" := id;
    account text COLLATE "C" := coalesce((SELECT user_id FROM links WHERE guest_id = own), own);
BEGIN
    RETURN ARRAY(SELECT guest_id FROM links WHERE user_id IN (account, own) ORDER BY time, 1)
        || account;
END
$$;

CREATE TABLE open_conversations (
    id uuid PRIMARY KEY,
    ended timestamptz NOT NULL,
    stored_at timestamptz NOT NULL,
    agent text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX open_conversations_by_end ON open_conversations (agent, ended);

ALTER TABLE outcomes ADD COLUMN thread_id text COLLATE "C";
CREATE INDEX outcomes_by_thread ON outcomes (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX outcomes_with_a_thread ON outcomes (time) WHERE thread_id IS NOT NULL;

CREATE OR REPLACE VIEW analytics.outcomes AS
SELECT outcome_id, time, user_id, metric, value, environment, group_id, commits.stored_at, thread_id
FROM outcomes LEFT JOIN commits USING (written_at);

-- Of a conversation, whose pick is its last turn.
ALTER TABLE picks ADD COLUMN began timestamptz;

-- A conversation keeps its priority as it goes on, and its latest answer stands.
CREATE OR REPLACE VIEW ranked_picks AS
SELECT judgment_id, priority, experiment, run_id, evaluator, user_id, account_id, variant, group_id,
    status, scores, tokens, cost_usd,
    priority IS NOT NULL AND (priority = 1 OR NOT coalesce((
        SELECT pick.priority < threshold OR NOT EXISTS (
            SELECT FROM picks lower
            WHERE experiment = pick.experiment AND account_id = pick.account_id
                AND variant = pick.variant AND group_id = pick.group_id
                AND evaluator = pick.evaluator
                AND priority < pick.priority AND status IN ('scored', 'not_applicable')
            OFFSET 0
        )
        FROM panel_users
        WHERE experiment = pick.experiment
                || CASE WHEN pick.began IS NULL THEN '' ELSE E'\tconversations' END
            AND user_id = pick.account_id AND variant = pick.variant AND group_id = pick.group_id
            AND admitted
    ), false) OR began IS NOT NULL AND EXISTS (
        SELECT FROM picks later
        WHERE account_id = pick.account_id AND experiment = pick.experiment
            AND priority = pick.priority AND evaluator = pick.evaluator
            AND judgment_id > pick.judgment_id AND status IN ('scored', 'not_applicable')
        OFFSET 0
    )) AS superseded,
    began
FROM picks pick;

CREATE OR REPLACE FUNCTION note_answers() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO reranked_users (experiment, user_id)
    SELECT DISTINCT experiment, account_id FROM written pick
    WHERE status IN ('scored', 'not_applicable')
        AND (TG_OP = 'INSERT' OR began IS NOT NULL OR NOT EXISTS (
            SELECT FROM panel_users
            WHERE (experiment, user_id, variant, group_id)
                = (pick.experiment, pick.account_id, pick.variant, pick.group_id) AND threshold = 1
            OFFSET 0
        ));
    RETURN NULL;
END
$$;

-- A judge's score that a later one of its conversation has replaced is no longer `counted`.
CREATE OR REPLACE VIEW analytics.scores AS
SELECT s.run_id, s.time, r.time AS run_time, r.user_id, r.agent,
    coalesce(own.experiment, r.experiment) AS experiment,
    coalesce(own.variant, r.variant) AS variant,
    s.metric, s.value, s.source, s.counted, s.evaluator_version, s.reason,
    s.source = 'judge' AND CASE WHEN NOT s.counted THEN s.author <> 'request' ELSE EXISTS (
        SELECT FROM counted_turns turn JOIN panels USING (experiment, agent)
        WHERE run_id = s.run_id AND experiment = coalesce(own.experiment, r.experiment)
            AND NOT EXISTS (
                SELECT FROM judged_scores
                WHERE (run_id, experiment, metric) = (s.run_id, turn.experiment, s.metric) OFFSET 0
            )
        OFFSET 0
    ) END AS superseded,
    md5(ROW(s.run_id, s.metric, s.author)::text) AS id, commits.stored_at
FROM scores s JOIN runs r USING (run_id) LEFT JOIN commits ON commits.written_at = s.written_at
LEFT JOIN exposures own ON s.source = 'judge' AND starts_with(s.author, 'for ')
    AND own.run_id = s.run_id AND own.experiment = substr(s.author, 5)
WHERE r.kind <> 'eval-benchmark' AND (s.metric, s.value) <> ('rating', 0);
