-- A judgment belongs to its run. What an experiment makes of it is a pick.

-- A run's priority and a user's are hashes, from 0 to 1, and the lowest goes first.
ALTER TABLE panels RENAME bar TO threshold;
ALTER TABLE panels ADD agent text COLLATE "C",
    -- How many of the turns were paid for on that day, in UTC.
    ADD day date NOT NULL DEFAULT 'epoch', ADD paid_that_day integer NOT NULL DEFAULT 0,
    -- When the newest link that it has followed was stored.
    ADD linked_at timestamptz NOT NULL DEFAULT 'epoch';
UPDATE panels SET agent = body ->> 'agent' FROM experiments WHERE id = experiment;
-- One that was sampled by turn keeps its scores, and has a panel for its further turns.
INSERT INTO panels (experiment, agent)
SELECT id, body ->> 'agent' FROM experiments WHERE (body ->> 'judged_by_user')::boolean IS NOT TRUE
ON CONFLICT DO NOTHING;

ALTER TABLE links ADD stored_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX links_by_arrival ON links (stored_at);

-- A linked guest is listed under their account. The group is '' unless it may be the unit.
ALTER TABLE panel_users RENAME seat TO priority;
ALTER TABLE panel_users RENAME lowest_lot TO lowest_priority;
ALTER TABLE panel_users RENAME bar TO threshold;
ALTER TABLE panel_users RENAME member TO admitted;
ALTER TABLE panel_users ADD group_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT panel_users_pkey, ADD PRIMARY KEY (experiment, user_id, variant, group_id);
ALTER INDEX panel_users_outside RENAME TO panel_users_left_out;
ALTER TABLE spare_turns RENAME lot TO priority;
ALTER TABLE spare_turns ADD group_id text COLLATE "C" NOT NULL DEFAULT '';
ALTER INDEX spare_turns_by_lot RENAME TO spare_turns_by_priority;

-- A turn that an experiment has had judged by one evaluator. It has no text, and outlasts its run.
CREATE TABLE picks (
    judgment_id bigint NOT NULL,
    -- The turn's. With none, it counts whatever else is picked, and with 1 it never does.
    priority float8,
    experiment text COLLATE "C",
    run_id text COLLATE "C",
    evaluator text,
    user_id text COLLATE "C" NOT NULL,
    -- These three lead to its row of panel_users.
    account_id text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    group_id text COLLATE "C" NOT NULL DEFAULT '',
    -- As its judgment has them.
    status text NOT NULL,
    scores jsonb NOT NULL DEFAULT '{}',
    tokens bigint,
    cost_usd float8,
    PRIMARY KEY (run_id, experiment, evaluator)
) WITH (fillfactor = 80);
-- The user comes first: the planner takes a new experiment to have no rows, and would read them all.
CREATE INDEX picks_by_user ON picks (user_id, experiment);
CREATE INDEX picks_by_priority ON picks (account_id, experiment, priority);
CREATE INDEX picks_scored ON picks (experiment, variant) WHERE status = 'scored';

-- Benchmarks have a budget of their own, which calibrations share.
ALTER TABLE judge_spend ADD of_benchmarks boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT judge_spend_pkey, ADD PRIMARY KEY (day, agent, of_benchmarks);
INSERT INTO judge_spend SELECT *, true FROM trial_spend;
DROP TABLE trial_spend;

-- They are leased as judgments are.
ALTER TABLE candidate_scores DROP holder, ADD attempts integer NOT NULL DEFAULT 0,
    ADD id bigint GENERATED ALWAYS AS IDENTITY UNIQUE;

-- An experiment that pinned no version of the rubric evaluator was launched with the first.
-- The body is json, whose keys keep their order.
UPDATE experiments SET body = (
    SELECT json_object_agg(key, value ORDER BY place) FROM (
        SELECT * FROM json_each(body) WITH ORDINALITY fields (key, value, place)
        WHERE key NOT IN ('judged_by_user', 'evaluator_pins')
        UNION ALL
        SELECT 'evaluator_pins', (
            '{"rubric": {"version": "1", "scale": [1, 5]}}'
            || coalesce((body ->> 'evaluator_pins')::jsonb, '{}')
        )::json, NULL
    ) fields
)
WHERE body -> 'evaluator_pins' -> 'rubric' IS NULL;
