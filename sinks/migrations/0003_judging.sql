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
    of_fallback boolean NOT NULL DEFAULT false,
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
    finished_at timestamptz,
    -- Sampled afterwards, so it waits behind live runs.
    backfilled boolean NOT NULL DEFAULT false,
    needs_model boolean NOT NULL
        GENERATED ALWAYS AS (evaluator NOT IN ('context_overlap', 'retrieval_recall')) STORED,
    leased_until timestamptz,
    -- Leases that were taken and not handed back.
    attempts integer NOT NULL DEFAULT 0
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX judgments_by_run ON judgments (run_id);
CREATE UNIQUE INDEX judgments_once ON judgments (run_id, evaluator) WHERE NOT requested;
CREATE UNIQUE INDEX judgments_requested_once ON judgments (run_id, evaluator)
    WHERE requested AND status = 'pending';
CREATE INDEX judgments_pending ON judgments (needs_model, requested DESC, backfilled, id)
    WHERE status = 'pending';
CREATE INDEX judgments_by_agent ON judgments (agent, finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX judgments_by_rubric ON judgments (rubric_id, finished_at)
    WHERE finished_at IS NOT NULL AND rubric_id IS NOT NULL;
CREATE INDEX judgments_by_score ON judgments (experiment, agent, variant, evaluator, score, id)
    WHERE score IS NOT NULL AND experiment IS NOT NULL AND NOT requested;

-- What judging an agent's runs took on one day (UTC). `tokens` and `usd` are what is known; the
-- `charged_` columns add an estimate of the rest, and are what a budget is held against.
CREATE TABLE judge_spend (
    day date,
    agent text COLLATE "C",
    tokens bigint NOT NULL,
    usd float8 NOT NULL,
    charged_tokens bigint NOT NULL,
    charged_usd float8 NOT NULL,
    PRIMARY KEY (day, agent)
) WITH (fillfactor = 20);

-- Each judge process, as it last described itself.
CREATE TABLE judge_processes (
    id uuid PRIMARY KEY,
    model text,
    embedding_model text,
    -- Why it is paused, by model.
    pauses jsonb NOT NULL,
    seen_at timestamptz NOT NULL
) WITH (fillfactor = 20);
