-- What the events become. Ids sort by code point ("C"): fast, and the same on every server.

CREATE TABLE runs (
    time timestamptz NOT NULL,
    latency_ms float8,
    cost_usd float8,
    input_tokens integer,
    output_tokens integer,
    cached_tokens integer,
    epoch integer,
    fallback boolean NOT NULL,
    trimmed boolean NOT NULL,
    run_id text COLLATE "C" PRIMARY KEY,
    user_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    experiment text COLLATE "C",
    variant text COLLATE "C",
    kind text NOT NULL,
    status text NOT NULL,
    prompt_version text,
    model text,
    thread_id text COLLATE "C",
    message_id text COLLATE "C",
    parent_message_id text COLLATE "C",
    trace_id text COLLATE "C",
    span_id text COLLATE "C",
    metrics jsonb,
    tags jsonb,
    error text,
    input text,
    output text,
    reference text,
    contexts jsonb
);
CREATE INDEX runs_by_agent ON runs (agent, time, run_id);
CREATE INDEX runs_by_message ON runs (message_id, user_id) WHERE message_id IS NOT NULL;
CREATE INDEX runs_by_parent_message ON runs (parent_message_id, user_id)
    WHERE parent_message_id IS NOT NULL;

CREATE TABLE spans (
    trace_id text COLLATE "C",
    span_id text COLLATE "C",
    parent_span_id text COLLATE "C",
    time timestamptz NOT NULL,
    name text NOT NULL,
    status text NOT NULL,
    error text,
    latency_ms float8,
    model text,
    input_tokens integer,
    output_tokens integer,
    input text,
    output text,
    tags jsonb,
    trimmed boolean NOT NULL,
    PRIMARY KEY (trace_id, span_id)
);
CREATE INDEX spans_by_time ON spans (time);

-- Ratings and reported scores as they were sent, whether or not their run has come.
CREATE TABLE feedback (
    target text COLLATE "C",
    by_message boolean,
    metric text COLLATE "C",
    -- Who rated; empty for a reported score.
    author text COLLATE "C",
    source text NOT NULL,
    value float8 NOT NULL,
    reason text,
    time timestamptz NOT NULL,
    matched boolean NOT NULL DEFAULT false,
    PRIMARY KEY (target, by_message, author, metric)
);
CREATE INDEX feedback_by_time ON feedback (time);
CREATE INDEX feedback_waiting ON feedback (time) WHERE NOT matched;

-- Feedback whose run may have been stored by an overlapping transaction. It is joined again
-- until every transaction older than `horizon` has ended.
CREATE TABLE rechecks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    target text COLLATE "C" NOT NULL,
    -- Set when the target is a message.
    rater text COLLATE "C",
    horizon xid8
);

-- Every number about a run, whoever gave it.
CREATE TABLE scores (
    run_id text COLLATE "C",
    metric text COLLATE "C",
    -- The rater; 'request' for a judgment on request; else empty.
    author text COLLATE "C",
    source text NOT NULL,
    value float8 NOT NULL,
    -- Hand-picked scores are shown, and enter no total.
    counted boolean NOT NULL,
    -- What this score last replaced in the totals: an upsert cannot return the old row.
    replaced float8,
    revision integer NOT NULL DEFAULT 1,
    time timestamptz NOT NULL,
    evaluator_version text,
    reason text,
    PRIMARY KEY (run_id, metric, author)
);

-- `variant` and `epoch` are served: the first stored. The `first_` columns are analysed: the
-- earliest assignment or turn by time, then label.
CREATE TABLE assignments (
    experiment text COLLATE "C",
    user_id text COLLATE "C",
    variant text COLLATE "C" NOT NULL,
    epoch integer,
    first_time timestamptz NOT NULL,
    first_variant text COLLATE "C" NOT NULL,
    first_epoch integer,
    PRIMARY KEY (experiment, user_id)
);

-- The latest override is served. An empty agent stands for all of the experiment's agents.
CREATE TABLE overrides (
    experiment text COLLATE "C",
    user_id text COLLATE "C",
    agent text COLLATE "C",
    variant text COLLATE "C" NOT NULL,
    time timestamptz NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (experiment, user_id, agent)
);
CREATE INDEX overrides_by_arrival ON overrides (stored_at);

-- Per-user sums of chat and kb turns, by the variant served. Fallbacks are only in `fallbacks`.
CREATE TABLE user_turns (
    latency_total float8 NOT NULL,
    tokens_total float8 NOT NULL,
    cost_total float8 NOT NULL,
    turns integer NOT NULL,
    fallbacks integer NOT NULL,
    errors integer NOT NULL,
    latency_count integer NOT NULL,
    tokens_count integer NOT NULL,
    cost_count integer NOT NULL,
    experiment text COLLATE "C",
    user_id text COLLATE "C",
    agent text COLLATE "C",
    variant text COLLATE "C",
    PRIMARY KEY (experiment, user_id, agent, variant)
) WITH (fillfactor = 80);

-- The same for counted scores and a turn's own metrics. A count can fall back to 0.
CREATE TABLE user_scores (
    total float8 NOT NULL,
    count integer NOT NULL,
    experiment text COLLATE "C",
    user_id text COLLATE "C",
    agent text COLLATE "C",
    variant text COLLATE "C",
    metric text COLLATE "C",
    PRIMARY KEY (experiment, user_id, agent, variant, metric)
) WITH (fillfactor = 80);

-- Totals by the run's time. `width` is 60 or 3600 seconds, or 0 for all time (with `start` 0);
-- `start` is in Unix seconds. No experiment, or no variant, is the empty string.
CREATE TABLE buckets (
    width integer,
    agent text COLLATE "C",
    start bigint,
    experiment text COLLATE "C",
    variant text COLLATE "C",
    metric text COLLATE "C",
    count bigint NOT NULL,
    total float8 NOT NULL,
    -- For latency_ms: how many values fell in each logarithmic bin.
    sketch jsonb,
    PRIMARY KEY (width, agent, start, experiment, variant, metric)
) WITH (fillfactor = 50);

CREATE FUNCTION merge_sketches(stored jsonb, added jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    -- Decompresses it once, not once for each bin.
    stored := stored || '{}';
    RETURN stored || (
        SELECT coalesce(
            jsonb_object_agg(key, value::bigint + coalesce((stored -> key)::bigint, 0)), '{}'
        )
        FROM jsonb_each(added)
    );
END
$$;

-- What the aggregates topic last said for each id.
CREATE TABLE published_aggregates (
    agent text COLLATE "C",
    -- An id can be too long for an index.
    digest bytea,
    body json NOT NULL,
    PRIMARY KEY (agent, digest)
);

CREATE TABLE dead_letters (
    id text COLLATE "C" PRIMARY KEY,
    topic text NOT NULL,
    partition integer NOT NULL,
    "offset" bigint NOT NULL,
    reason text NOT NULL,
    size integer NOT NULL,
    -- Null once erased or expired. The row stays, so that a replay does not bring it back.
    value bytea,
    record_time timestamptz NOT NULL,
    time timestamptz NOT NULL DEFAULT now(),
    replayed_at timestamptz
);
CREATE INDEX dead_letters_by_time ON dead_letters (time);

CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic text NOT NULL,
    key text NOT NULL,
    value text NOT NULL
);

-- How far each partition is stored. A worker never passes a gap unchecked.
CREATE TABLE offsets (
    consumer_group text,
    topic text,
    partition integer,
    next_offset bigint NOT NULL,
    -- When records were last stored, and up to what time the partition was complete then.
    record_time timestamptz NOT NULL,
    stored_at timestamptz NOT NULL,
    -- A worker also vouches for a quiet partition, several times a minute.
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (consumer_group, topic, partition)
) WITH (fillfactor = 20);

-- Digests of erased users, and of their runs and traces, so that a replay leaves them out.
CREATE TABLE erased (kind text, digest bytea, PRIMARY KEY (kind, digest));

-- One row. Runs before `rows_before` may be purged, so such events can no longer be told from
-- repeats. Text before `text_before` is purged.
CREATE TABLE retention (rows_before timestamptz NOT NULL, text_before timestamptz NOT NULL);
INSERT INTO retention VALUES ('epoch', 'epoch');
