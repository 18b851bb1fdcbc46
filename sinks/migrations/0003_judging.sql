-- A pending judgment is also the judges' queue.
CREATE TABLE judgments (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id text COLLATE "C" NOT NULL,
    evaluator text NOT NULL,
    -- Asked for by a person, not sampled by the hash.
    requested boolean NOT NULL DEFAULT false,
    user_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    experiment text COLLATE "C",
    variant text COLLATE "C",
    rubric_id text,
    rubric_version integer,
    model text,
    status text NOT NULL DEFAULT 'pending',
    reason text,
    scores jsonb NOT NULL DEFAULT '{}',
    -- The evaluator's own metric, from `scores`.
    score float8,
    reasons jsonb NOT NULL DEFAULT '{}',
    tokens bigint,
    cost_usd float8,
    judge_run_id text COLLATE "C",
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE UNIQUE INDEX judgments_once ON judgments (run_id, evaluator) WHERE NOT requested;
CREATE INDEX judgments_requested ON judgments (run_id) WHERE requested;
CREATE INDEX judgments_pending ON judgments (id) WHERE status = 'pending';
