-- Verdicts, and the audits that correct them.

-- The count, the sum and the summed squared distances from the mean: the state behind var_pop.
CREATE AGGREGATE moments(float8) (
    sfunc = float8_accum, combinefunc = float8_combine,
    stype = float8[], initcond = '{0,0,0}', parallel = safe
);

CREATE INDEX judgments_by_member ON judgments (experiment, user_id)
    WHERE experiment IS NOT NULL AND NOT requested;

-- Each experiment's latest analysis. `body` is a Results.
CREATE TABLE results (
    experiment text COLLATE "C" PRIMARY KEY,
    body json NOT NULL,
    -- Digests of what it was made from: the experiment itself, and signs of new data.
    definition text NOT NULL,
    fingerprint text NOT NULL,
    -- The experiment had ended, so this row never changes again.
    final boolean NOT NULL,
    analysed_at timestamptz NOT NULL,
    seconds float8 NOT NULL
) WITH (fillfactor = 50);

-- One row: no worker analyses before this time.
CREATE TABLE analysis_pause (until timestamptz NOT NULL);
INSERT INTO analysis_pause VALUES (now());

CREATE TABLE interval_history (
    experiment text COLLATE "C",
    variant text COLLATE "C",
    time timestamptz,
    users integer NOT NULL,
    difference float8 NOT NULL,
    low float8 NOT NULL,
    high float8 NOT NULL,
    PRIMARY KEY (experiment, variant, time)
);

-- Each change of decision. `body` is a VerdictRecord. It is also the webhook's queue.
CREATE TABLE decisions (
    experiment text COLLATE "C",
    revision integer,
    time timestamptz NOT NULL,
    body json NOT NULL,
    -- When to try the webhook next; null once there is nothing to send.
    notify_at timestamptz,
    attempts integer NOT NULL DEFAULT 0,
    PRIMARY KEY (experiment, revision)
);
CREATE INDEX decisions_to_notify ON decisions (notify_at) WHERE notify_at IS NOT NULL;

-- Turns drawn at random for a person to score, at most one a user. A row holds all that the
-- correction needs, so it outlives its run.
CREATE TABLE audits (
    id text COLLATE "C" PRIMARY KEY DEFAULT gen_random_uuid(),
    experiment text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    judge_score float8 NOT NULL,
    answer_length integer NOT NULL,
    offered_at timestamptz NOT NULL DEFAULT now(),
    -- Null until it is reviewed.
    value float8,
    reviewer text,
    reviewed_at timestamptz,
    UNIQUE (experiment, user_id)
);
