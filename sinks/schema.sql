-- Today's tables, without their rows. `splitjudge migrate` runs migrations/, and never this file.
-- Do not edit it: add a migration, describe its tables in docs/data-model.md, and `make schemas`.

SET check_function_bodies = off;
CREATE SCHEMA analytics;

-- =================================================================================================
-- Functions
-- =================================================================================================

CREATE FUNCTION as_like(patterns text[])
 RETURNS text[]
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT replace(regexp_replace(pattern.pattern, '[\\%_]'::text, '\\\&'::text, 'g'::text), '*'::text, '%'::text) AS replace FROM unnest(as_like.patterns) pattern(pattern));

-- Of two sets of a user's tags, each tag's earlier value.
CREATE FUNCTION earliest_tags(our_tags jsonb, our_times jsonb, our_first timestamptz, their_tags jsonb, their_times jsonb, their_first timestamptz, OUT tags jsonb, OUT times jsonb)
 RETURNS record
 LANGUAGE plpgsql
 IMMUTABLE
AS $$
BEGIN
    SELECT jsonb_object_agg(key, value), jsonb_object_agg(key, since)
        FILTER (WHERE since > extract(epoch FROM least(our_first, their_first)))
    INTO tags, times FROM (
        SELECT DISTINCT ON (key) * FROM (
            SELECT *, coalesce((our_times -> key)::numeric, extract(epoch FROM our_first)) AS since
            FROM jsonb_each_text(our_tags)
            UNION ALL
            SELECT *, coalesce((their_times -> key)::numeric, extract(epoch FROM their_first))
            FROM jsonb_each_text(their_tags)
        ) each ORDER BY key, since, value COLLATE "C"
    ) earliest;
END
$$;

-- Stores a user's first draws and link, if `stored_user` still gives what the server assumed.
CREATE FUNCTION enter_user(who text, guest text, their_group text, experiments text[], assumed text, draws json, linked_at timestamptz, to_topic text, erasure_lock bigint)
 RETURNS text
 LANGUAGE plpgsql
AS $$
DECLARE
    is_locked boolean := pg_try_advisory_xact_lock_shared(erasure_lock);
    stored text := stored_user(who, guest, their_group, experiments);
    was_first boolean;
BEGIN
    -- Only one who may be about to enter waits for an erasure, which may be theirs.
    IF stored = assumed AND NOT is_locked THEN
        PERFORM pg_advisory_xact_lock_shared(erasure_lock);
        stored := stored_user(who, guest, their_group, experiments);
    END IF;
    IF stored <> assumed OR (json_array_length(draws) = 0 AND linked_at IS NULL) THEN
        RETURN nullif(stored, assumed);
    END IF;
    WITH entered AS (
        INSERT INTO assignments
            (experiment, user_id, group_id, variant, epoch, first_time, first_variant, first_epoch)
        SELECT experiment, who, coalesce(group_id, ''), variant, epoch, time, variant, epoch
        FROM json_to_recordset(draws)
            draw (experiment text, group_id text, variant text, epoch int, time timestamptz)
        ON CONFLICT DO NOTHING RETURNING experiment
    ), published AS (
        INSERT INTO outbox (topic, key, value)
        SELECT to_topic, who, draw FROM json_array_elements(draws) draw
        WHERE draw ->> 'experiment' IN (SELECT experiment FROM entered)
    )
    SELECT count(*) = json_array_length(draws) INTO was_first FROM entered;
    IF linked_at IS NOT NULL THEN
        INSERT INTO links (guest_id, user_id, time) VALUES (guest, who, linked_at)
        ON CONFLICT DO NOTHING;
        was_first := was_first AND FOUND;
    END IF;
    RETURN CASE WHEN NOT was_first THEN stored_user(who, guest, their_group, experiments) END;
END
$$;

CREATE FUNCTION environment_key(environment text)
 RETURNS text
 LANGUAGE sql
 IMMUTABLE
RETURN CASE WHEN (lower((COALESCE(environment, ''::text) COLLATE "C")) = ANY (ARRAY[''::text, 'production'::text, 'prod'::text])) THEN ''::text ELSE lower((environment COLLATE "C")) END;

CREATE FUNCTION ids_of(id text)
 RETURNS text[]
 LANGUAGE plpgsql
 STABLE
AS $$
DECLARE
    own text COLLATE "C" := id;
    account text COLLATE "C" := coalesce((SELECT user_id FROM links WHERE guest_id = own), own);
BEGIN
    RETURN ARRAY(SELECT guest_id FROM links WHERE user_id IN (account, own) ORDER BY time, 1)
        || account;
END
$$;

CREATE FUNCTION is_among(agent text, patterns text[])
 RETURNS boolean
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
RETURN ((patterns IS NULL) OR (patterns = '{*}'::text[]) OR (agent ~~ ANY (as_like(patterns))));

CREATE FUNCTION is_in_environments(environment text, spellings text[])
 RETURNS boolean
 LANGUAGE sql
 IMMUTABLE
RETURN COALESCE((lower((COALESCE(environment, ''::text) COLLATE "C")) = ANY (spellings)), true);

-- Adds two histograms of latency.
CREATE FUNCTION merge_sketches(stored jsonb, added jsonb)
 RETURNS jsonb
 LANGUAGE plpgsql
 IMMUTABLE STRICT
AS $$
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

-- The links, assignments and moves that concern one user, from which the server finds their
-- variant.
CREATE FUNCTION stored_user(who text, guest text, their_group text, experiments text[])
 RETURNS text
 LANGUAGE plpgsql
 STABLE
 SET enable_seqscan TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $$
DECLARE
    ids text[] := ids_of(who);
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'linked_ids', nullif(ids, ARRAY[who]),
        'is_guest_linked', (SELECT true FROM links WHERE guest_id = guest),
        'erased', (
            SELECT jsonb_agg(id) FROM unnest(ARRAY[who, guest]) id, LATERAL (
                SELECT FROM erased WHERE (kind, digest) = ('user', sha256(convert_to(id, 'UTF8')))
                OFFSET 0
            ) gone
        ),
        'enrolments', (
            SELECT jsonb_agg(DISTINCT to_jsonb(enrolment)) FROM unnest(experiments) e, LATERAL (
                SELECT own.* FROM unnest(ids || guest) id, LATERAL (
                    SELECT * FROM assignments WHERE (experiment, user_id) = (e, id) OFFSET 0
                ) own
                UNION ALL (
                    SELECT * FROM assignments
                    WHERE their_group <> '' AND group_id <> ''
                        AND (experiment, group_id) = (e, their_group)
                    ORDER BY first_time, first_variant LIMIT 1
                )
            ) enrolment
        ),
        'moves', (
            SELECT jsonb_agg(DISTINCT to_jsonb(moved))
            FROM unnest(experiments) e, unnest(ids || ARRAY[guest, '']) id, LATERAL (
                SELECT * FROM overrides WHERE (experiment, user_id, group_id)
                    = (e, id, CASE id WHEN '' THEN their_group ELSE '' END)
                OFFSET 0
            ) moved
        )
    ));
END
$$;

CREATE FUNCTION unit_digest(group_id text, user_id text)
 RETURNS uuid
 LANGUAGE sql
 IMMUTABLE
RETURN (md5(COALESCE(('	'::text || NULLIF(group_id, ''::text)), user_id)))::uuid;

-- The count, the sum and the summed squared distances from the mean.
CREATE AGGREGATE moments(float8) (
    sfunc = float8_accum, combinefunc = float8_combine,
    stype = float8[], initcond = '{0,0,0}', parallel = safe
);

-- =================================================================================================
-- Events
-- =================================================================================================

-- A row for each turn, with its numbers and its error. Its `experiment` and `variant` are those of
-- its oldest experiment.
CREATE TABLE runs (
    "time" timestamptz NOT NULL,
    latency_ms float8,
    cost_usd float8,
    input_tokens integer,
    output_tokens integer,
    cached_tokens integer,
    epoch integer,
    fallback boolean NOT NULL,
    trimmed boolean NOT NULL,
    run_id text COLLATE "C" NOT NULL,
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
    environment text COLLATE "C",
    cache_write_tokens integer,
    model_calls jsonb,
    group_id text COLLATE "C",
    audio_input_tokens integer,
    audio_output_tokens integer,
    written_at timestamptz NOT NULL DEFAULT now(),
    slot smallint,
    shadow_of text COLLATE "C",
    PRIMARY KEY (run_id)
);
CREATE INDEX runs_by_agent ON runs (agent, "time", run_id);
CREATE INDEX runs_by_live_turn ON runs (shadow_of) WHERE shadow_of IS NOT NULL;
CREATE INDEX runs_by_message ON runs (message_id, user_id) WHERE message_id IS NOT NULL;
CREATE INDEX runs_by_parent_message ON runs (parent_message_id, user_id) WHERE parent_message_id IS NOT NULL;
CREATE INDEX runs_by_tag ON runs USING gin (tags jsonb_path_ops) WHERE tags IS NOT NULL;
CREATE INDEX runs_by_thread ON runs (thread_id, user_id, "time") WHERE thread_id IS NOT NULL;
CREATE INDEX runs_by_trace ON runs (trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX runs_by_user ON runs (user_id);
CREATE INDEX runs_by_writing ON runs (written_at);
CREATE INDEX runs_elsewhere ON runs (agent, environment_key(environment), "time") WHERE environment_key(environment) <> ''::text;
CREATE INDEX runs_not_ok ON runs (agent, status, "time") WHERE status <> 'ok'::text;
CREATE STATISTICS runs_environments ON environment_key(environment) FROM runs;

-- What each run said. Long contexts and histories are lists of digests. The partitions are a ring
-- of slots, which the days take in turn.
CREATE TABLE texts (
    "time" timestamptz NOT NULL,
    slot smallint NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    input text,
    output text,
    reference text,
    tool_calls jsonb,
    variables jsonb,
    contexts jsonb,
    history jsonb,
    context_digests bytea[],
    history_digests bytea[],
    PRIMARY KEY ("time", run_id, slot)
) PARTITION BY LIST (slot);
CREATE TABLE texts_0 PARTITION OF texts FOR VALUES IN ('0');
CREATE TABLE texts_1 PARTITION OF texts FOR VALUES IN ('1');
CREATE TABLE texts_2 PARTITION OF texts FOR VALUES IN ('2');
CREATE TABLE texts_3 PARTITION OF texts FOR VALUES IN ('3');
CREATE TABLE texts_4 PARTITION OF texts FOR VALUES IN ('4');
CREATE TABLE texts_5 PARTITION OF texts FOR VALUES IN ('5');
CREATE TABLE texts_6 PARTITION OF texts FOR VALUES IN ('6');
CREATE TABLE texts_7 PARTITION OF texts FOR VALUES IN ('7');
CREATE TABLE texts_8 PARTITION OF texts FOR VALUES IN ('8');
CREATE TABLE texts_9 PARTITION OF texts FOR VALUES IN ('9');
CREATE TABLE texts_10 PARTITION OF texts FOR VALUES IN ('10');
CREATE TABLE texts_11 PARTITION OF texts FOR VALUES IN ('11');
CREATE TABLE texts_12 PARTITION OF texts FOR VALUES IN ('12');
CREATE TABLE texts_13 PARTITION OF texts FOR VALUES IN ('13');
CREATE TABLE texts_14 PARTITION OF texts FOR VALUES IN ('14');
CREATE TABLE texts_15 PARTITION OF texts FOR VALUES IN ('15');
CREATE TABLE texts_16 PARTITION OF texts FOR VALUES IN ('16');
CREATE INDEX texts_by_context ON texts USING gin (context_digests) WITH (gin_pending_list_limit='256') WHERE context_digests IS NOT NULL;

-- Each document, and each exchange of a user's history, once in a slot. A row with `parts` stands
-- for 16 others. It goes after `needed_until`, or with the user `erase_with` unless another's run
-- needs it.
CREATE TABLE shared_texts (
    needed_until timestamptz NOT NULL,
    slot smallint NOT NULL,
    digest bytea NOT NULL,
    erase_with text COLLATE "C",
    items jsonb,
    parts bytea[],
    PRIMARY KEY (digest, slot)
) PARTITION BY LIST (slot);
CREATE TABLE shared_texts_0 PARTITION OF shared_texts FOR VALUES IN ('0');
CREATE TABLE shared_texts_1 PARTITION OF shared_texts FOR VALUES IN ('1');
CREATE TABLE shared_texts_2 PARTITION OF shared_texts FOR VALUES IN ('2');
CREATE TABLE shared_texts_3 PARTITION OF shared_texts FOR VALUES IN ('3');
CREATE TABLE shared_texts_4 PARTITION OF shared_texts FOR VALUES IN ('4');
CREATE TABLE shared_texts_5 PARTITION OF shared_texts FOR VALUES IN ('5');
CREATE TABLE shared_texts_6 PARTITION OF shared_texts FOR VALUES IN ('6');
CREATE TABLE shared_texts_7 PARTITION OF shared_texts FOR VALUES IN ('7');
CREATE TABLE shared_texts_8 PARTITION OF shared_texts FOR VALUES IN ('8');
CREATE TABLE shared_texts_9 PARTITION OF shared_texts FOR VALUES IN ('9');
CREATE TABLE shared_texts_10 PARTITION OF shared_texts FOR VALUES IN ('10');
CREATE TABLE shared_texts_11 PARTITION OF shared_texts FOR VALUES IN ('11');
CREATE TABLE shared_texts_12 PARTITION OF shared_texts FOR VALUES IN ('12');
CREATE TABLE shared_texts_13 PARTITION OF shared_texts FOR VALUES IN ('13');
CREATE TABLE shared_texts_14 PARTITION OF shared_texts FOR VALUES IN ('14');
CREATE TABLE shared_texts_15 PARTITION OF shared_texts FOR VALUES IN ('15');
CREATE TABLE shared_texts_16 PARTITION OF shared_texts FOR VALUES IN ('16');
CREATE INDEX shared_texts_by_need ON shared_texts (needed_until);
CREATE INDEX shared_texts_by_user ON shared_texts (erase_with) WHERE erase_with IS NOT NULL;

-- A run as one experiment sees it. `outside` says that the experiment leaves it out, for its
-- environment, its time or its lack of a group.
CREATE TABLE exposures (
    "time" timestamptz NOT NULL,
    epoch integer,
    outside boolean NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    experiment text COLLATE "C" NOT NULL,
    variant text COLLATE "C",
    PRIMARY KEY (run_id, experiment)
);
CREATE INDEX exposures_by_variant ON exposures (experiment, variant, "time");

-- Ratings and reported scores as they were sent, whether or not their run has come. `author` is who
-- rated, and is empty for a reported score.
CREATE TABLE feedback (
    target text COLLATE "C" NOT NULL,
    by_message boolean NOT NULL,
    metric text COLLATE "C" NOT NULL,
    author text COLLATE "C" NOT NULL,
    source text NOT NULL,
    value float8 NOT NULL,
    reason text,
    "time" timestamptz NOT NULL,
    matched boolean NOT NULL DEFAULT false,
    only_agents text[] NOT NULL DEFAULT '{*}'::text[],
    PRIMARY KEY (target, by_message, author, metric, only_agents)
);
CREATE INDEX feedback_by_time ON feedback ("time");
CREATE INDEX feedback_waiting ON feedback ("time") WHERE NOT matched;

-- Feedback whose run an overlapping transaction may have stored. It is joined again until every
-- transaction older than `horizon` has ended.
CREATE TABLE rechecks (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    target text COLLATE "C" NOT NULL,
    rater text COLLATE "C",
    horizon xid8,
    PRIMARY KEY (id)
);

-- Every number about a run, whoever gave it. One that is not `counted` is shown, and enters no
-- total.
CREATE TABLE scores (
    run_id text COLLATE "C" NOT NULL,
    metric text COLLATE "C" NOT NULL,
    author text COLLATE "C" NOT NULL,
    source text NOT NULL,
    value float8 NOT NULL,
    counted boolean NOT NULL,
    replaced float8,
    revision integer NOT NULL DEFAULT 1,
    "time" timestamptz NOT NULL,
    evaluator_version text,
    reason text,
    superseded boolean NOT NULL DEFAULT false,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run_id, metric, author)
);
CREATE INDEX scores_by_value ON scores (metric, value);
CREATE INDEX scores_by_writing ON scores (written_at);

-- What users did outside any turn. One may come before its user has entered an experiment.
CREATE TABLE outcomes (
    "time" timestamptz NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    value float8 NOT NULL,
    outcome_id text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    metric text COLLATE "C" NOT NULL,
    environment text COLLATE "C",
    group_id text COLLATE "C",
    only_agents text[],
    written_at timestamptz NOT NULL DEFAULT now(),
    thread_id text COLLATE "C",
    PRIMARY KEY (outcome_id, metric)
);
CREATE INDEX outcomes_by_arrival ON outcomes (stored_at);
CREATE INDEX outcomes_by_group ON outcomes (group_id) WHERE group_id IS NOT NULL;
CREATE INDEX outcomes_by_metric ON outcomes (metric, user_id);
CREATE INDEX outcomes_by_thread ON outcomes (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX outcomes_by_writing ON outcomes (written_at);
CREATE INDEX outcomes_with_a_thread ON outcomes ("time") WHERE thread_id IS NOT NULL;

-- The user that each guest first logged in as. The two ids are one user.
CREATE TABLE links (
    guest_id text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    "time" timestamptz NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (guest_id)
);
CREATE INDEX links_by_arrival ON links (stored_at);
CREATE INDEX links_by_user ON links (user_id);

-- Records that could not be stored, with the reason. `value` is null once it is erased or has
-- expired.
CREATE TABLE dead_letters (
    id text COLLATE "C" NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    "offset" bigint NOT NULL,
    reason text NOT NULL,
    size integer NOT NULL,
    value bytea,
    record_time timestamptz NOT NULL,
    "time" timestamptz NOT NULL DEFAULT now(),
    replayed_at timestamptz,
    PRIMARY KEY (id)
);
CREATE INDEX dead_letters_by_time ON dead_letters ("time");

-- =================================================================================================
-- Traces
-- =================================================================================================

-- Traces that came over OTLP lately, unless a run and its `spans` tell all. Whoever adds to one or
-- assembles it locks its row. `due_at` is null while nothing in it waits.
CREATE TABLE traces (
    trace_id text COLLATE "C" NOT NULL,
    due_at timestamptz,
    seen_at timestamptz NOT NULL,
    "time" timestamptz NOT NULL,
    user_ids text[] NOT NULL,
    bytes bigint NOT NULL,
    is_eager boolean NOT NULL,
    PRIMARY KEY (trace_id)
) WITH (fillfactor=70);
CREATE INDEX traces_due ON traces (due_at) WHERE due_at IS NOT NULL;

-- What their spans say, as one list for each batch that held some.
CREATE TABLE trace_parts (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    trace_id text COLLATE "C" NOT NULL,
    spans bytea NOT NULL,
    PRIMARY KEY (trace_id, id),
    FOREIGN KEY (trace_id) REFERENCES traces(trace_id) ON DELETE CASCADE
) WITH (toast_tuple_target=8160);
ALTER TABLE trace_parts ALTER spans SET STORAGE EXTERNAL;

-- The steps that are shown under a run.
CREATE TABLE spans (
    trace_id text COLLATE "C" NOT NULL,
    span_id text COLLATE "C" NOT NULL,
    parent_span_id text COLLATE "C",
    "time" timestamptz NOT NULL,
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
    user_id text COLLATE "C",
    PRIMARY KEY (trace_id, span_id)
);
CREATE INDEX spans_by_time ON spans ("time");

-- How often something could not be read, priced or counted, by its cause. Batches only append.
CREATE TABLE notices (
    cause text NOT NULL,
    source text NOT NULL,
    model text NOT NULL,
    count bigint NOT NULL,
    "time" timestamptz NOT NULL DEFAULT now(),
    example text NOT NULL DEFAULT ''::text
);
ALTER TABLE notices REPLICA IDENTITY FULL;

-- =================================================================================================
-- Configuration
-- =================================================================================================

-- One row, which every change of configuration locks and raises. `erased_users` changes with the
-- set of erased users.
CREATE TABLE revision (
    revision bigint NOT NULL,
    erased_users uuid NOT NULL DEFAULT gen_random_uuid()
);
ALTER TABLE revision REPLICA IDENTITY FULL;

-- One row, which says until when servers answer from memory. A change to the configuration, a key
-- or a move commits only after that, and sets a new `version`.
CREATE UNLOGGED TABLE read_lease (
    id boolean NOT NULL DEFAULT true,
    version text NOT NULL DEFAULT concat(now(), ' ', pg_current_xact_id()),
    expires_at timestamptz,
    PRIMARY KEY (id),
    CHECK (id)
);

-- Each agent's named prompts.
CREATE TABLE prompts (
    agent text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    built_in boolean NOT NULL DEFAULT false,
    deleted boolean NOT NULL DEFAULT false,
    PRIMARY KEY (agent, name)
);

-- Their texts, which never change. `messages` is null unless it is a chat prompt.
CREATE TABLE prompt_versions (
    agent text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    content text NOT NULL,
    note text,
    author text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    messages jsonb,
    PRIMARY KEY (agent, name, version),
    FOREIGN KEY (agent, name) REFERENCES prompts(agent, name)
);

-- What an agent is served outside an experiment. An environment's own row lies over the one with no
-- environment.
CREATE TABLE defaults (
    agent text COLLATE "C" NOT NULL,
    name text COLLATE "C",
    version integer,
    params jsonb NOT NULL DEFAULT '{}'::jsonb,
    environment text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (agent, environment),
    FOREIGN KEY (agent, name, version) REFERENCES prompt_versions(agent, name, version)
);

-- A document for each experiment. It is json and not jsonb, because the order of the weights
-- decides the draw. `end_offsets` is where Kafka stood when it ended, and its results are final
-- once all before that is stored.
CREATE TABLE experiments (
    id text COLLATE "C" NOT NULL,
    body json NOT NULL,
    digest text GENERATED ALWAYS AS (md5(body::text)) STORED,
    is_running boolean GENERATED ALWAYS AS ((body ->> 'status'::text) = 'running'::text) STORED,
    limited_metrics jsonb GENERATED ALWAYS AS (jsonb_path_query_array(body::jsonb, '$?(@."status" == "running")."plan"."guardrails"[*]?(@."limit" != null)."metric"'::jsonpath)) STORED,
    end_offsets jsonb,
    PRIMARY KEY (id)
);

-- Each version of each rubric.
CREATE TABLE rubrics (
    id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    criteria jsonb NOT NULL,
    author text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (id, version)
);

-- The team's own checks and plug-ins, with the agents that each has ever scored. A plug-in has no
-- `definition`.
CREATE TABLE own_evaluators (
    name text COLLATE "C" NOT NULL,
    definition json,
    of_conversations boolean NOT NULL DEFAULT false,
    agents text[] COLLATE "C" NOT NULL DEFAULT '{}'::text[],
    PRIMARY KEY (name)
);

-- Each entry of a configuration file as it was last applied. Judging entries, metrics, monitors,
-- prices and access are read from here. It also names each built-in case that was ever installed,
-- so that a deleted one stays deleted.
CREATE TABLE applied (
    section text NOT NULL,
    name text NOT NULL,
    body jsonb NOT NULL,
    PRIMARY KEY (section, name)
);

-- Who changed what, and when.
CREATE TABLE audit_log (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    "time" timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    detail jsonb NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX audit_log_by_action ON audit_log (action);
CREATE INDEX audit_log_by_time ON audit_log ("time");

-- =================================================================================================
-- Assignments
-- =================================================================================================

-- `variant` and `epoch` are the first that were stored, and are served. The `first_` columns are
-- the earliest by time, and are analysed.
CREATE TABLE assignments (
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    epoch integer,
    first_time timestamptz NOT NULL,
    first_variant text COLLATE "C" NOT NULL,
    first_epoch integer,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (experiment, user_id, group_id)
);
CREATE INDEX assignments_by_group ON assignments (experiment, group_id, first_time) WHERE group_id <> ''::text;

-- Moves to another variant. The latest is served. An empty agent stands for all of the
-- experiment's, and an empty user for a whole group.
CREATE TABLE overrides (
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    "time" timestamptz NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (experiment, user_id, group_id, agent)
);
CREATE INDEX overrides_by_arrival ON overrides (experiment, stored_at);

-- Reported assignments that a running experiment leaves out, kept in case it takes them in later.
CREATE TABLE outside_assignments (
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    environment text COLLATE "C" NOT NULL,
    "time" timestamptz NOT NULL,
    variant text COLLATE "C" NOT NULL,
    epoch integer,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (experiment, user_id, group_id, environment)
);

-- How many turns each running experiment has left out. `writer` spreads a count over several rows.
-- A row `of_clients` names an environment whose clients were served the defaults.
CREATE TABLE left_out_turns (
    experiment text COLLATE "C" NOT NULL,
    environment text COLLATE "C" NOT NULL,
    early boolean NOT NULL,
    of_clients boolean NOT NULL,
    writer smallint NOT NULL,
    turns bigint NOT NULL,
    earliest timestamptz NOT NULL,
    PRIMARY KEY (experiment, environment, early, of_clients, writer)
) WITH (fillfactor=30);

-- =================================================================================================
-- Totals
-- =================================================================================================

-- Sums of each user's turns in an experiment, by the variant served, with the first value of each
-- of their tags.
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
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    first_time timestamptz,
    first_tags jsonb,
    tag_times jsonb,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (experiment, user_id, agent, variant, group_id)
) WITH (fillfactor=80);

-- The same for their ratings, their reported scores and their turns' own metrics. A judge's scores
-- are in `picks`.
CREATE TABLE user_scores (
    total float8 NOT NULL,
    count integer NOT NULL,
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    metric text COLLATE "C" NOT NULL,
    nonzero integer NOT NULL DEFAULT 0,
    residue float8 NOT NULL DEFAULT 0,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (experiment, user_id, agent, variant, metric, group_id)
) WITH (fillfactor=80);

-- Totals by the run's time. `width` is 60 or 3600 seconds, or 0 for all time. After 400 days, hours
-- are merged into rows of 86400. A row that `is_repeat` holds runs that are also under an older
-- experiment.
CREATE TABLE buckets (
    width integer NOT NULL,
    agent text COLLATE "C" NOT NULL,
    start bigint NOT NULL,
    experiment text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    metric text COLLATE "C" NOT NULL,
    count bigint NOT NULL,
    total float8 NOT NULL,
    sketch jsonb,
    residue float8 NOT NULL DEFAULT 0,
    is_repeat boolean NOT NULL DEFAULT false,
    environment text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (width, agent, start, experiment, variant, metric, is_repeat, environment)
) WITH (fillfactor=50);
CREATE INDEX buckets_by_experiment ON buckets (experiment, agent, width, start) WHERE experiment <> ''::text;

-- Minutes that wait to be added to the buckets, which another transaction was writing.
CREATE TABLE bucket_additions (
    agent text COLLATE "C" NOT NULL,
    start bigint NOT NULL,
    experiment text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    metric text COLLATE "C" NOT NULL,
    count bigint NOT NULL,
    total float8 NOT NULL,
    residue float8 NOT NULL,
    sketch jsonb,
    is_repeat boolean NOT NULL DEFAULT false,
    environment text COLLATE "C" NOT NULL DEFAULT ''::text
);
ALTER TABLE bucket_additions REPLICA IDENTITY FULL;

-- What one batch added for one user, kept for a few minutes where the metric has a hard limit.
CREATE TABLE slices (
    series uuid NOT NULL,
    "position" bigint NOT NULL,
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    arrived_at timestamptz NOT NULL DEFAULT now(),
    total float8 NOT NULL,
    count integer NOT NULL,
    is_nonzero boolean NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (series, "position", id)
) WITH (autovacuum_vacuum_scale_factor=0.05);

-- The agents, metrics and variants that have totals. Their number is limited.
CREATE TABLE counted_names (
    kind text NOT NULL,
    agent text COLLATE "C" NOT NULL,
    digest uuid NOT NULL,
    is_late boolean NOT NULL DEFAULT false,
    PRIMARY KEY (kind, agent, digest)
);

-- Scores that this limit kept out of a sum, so that a later correction takes nothing else out.
CREATE TABLE left_out_sums (
    digest uuid NOT NULL,
    count bigint NOT NULL,
    total float8 NOT NULL,
    residue float8 NOT NULL,
    nonzero integer NOT NULL,
    until timestamptz NOT NULL,
    experiment text COLLATE "C",
    user_id text COLLATE "C"
);
ALTER TABLE left_out_sums REPLICA IDENTITY FULL;
CREATE INDEX left_out_sums_by_age ON left_out_sums (until);
CREATE INDEX left_out_sums_by_digest ON left_out_sums (digest);

-- =================================================================================================
-- Verdicts
-- =================================================================================================

-- The users whose contribution may be out of date. Triggers append a row for each statement that
-- wrote about some.
CREATE TABLE changes (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    noted_at timestamptz NOT NULL DEFAULT now(),
    size integer NOT NULL,
    experiment text COLLATE "C",
    metric text COLLATE "C",
    users text[] COLLATE "C" NOT NULL DEFAULT '{}'::text[],
    erased uuid[] NOT NULL DEFAULT '{}'::uuid[],
    PRIMARY KEY (id)
) WITH (autovacuum_vacuum_scale_factor=0);
ALTER TABLE changes ALTER users SET STORAGE EXTERNAL;
CREATE INDEX changes_by_experiment ON changes (experiment);

-- What each unit last added to `experiment_sums`. In a shadow experiment it has a row for each
-- variant, and `shadow` names a challenger's.
CREATE TABLE contributions (
    unit uuid NOT NULL,
    epoch integer NOT NULL,
    experiment text COLLATE "C" NOT NULL,
    variant text COLLATE "C",
    segments text[] COLLATE "C" NOT NULL,
    series text[] COLLATE "C" NOT NULL,
    amounts float8[] NOT NULL,
    counts bigint[] NOT NULL,
    shadow text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (experiment, unit, shadow)
) WITH (fillfactor=85);

-- Sums over an experiment's units, by variant, epoch, segment and metric. They are decimals, so
-- taking a unit out leaves no trace.
CREATE TABLE experiment_sums (
    experiment text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    tag integer NOT NULL,
    segment text COLLATE "C",
    variant text COLLATE "C",
    epoch integer NOT NULL,
    series text COLLATE "C" NOT NULL,
    bin integer NOT NULL,
    units bigint NOT NULL,
    count bigint NOT NULL,
    total numeric NOT NULL,
    squares numeric NOT NULL,
    PRIMARY KEY (experiment, id)
) WITH (fillfactor=30);

-- What each id did before an experiment, read once, when it is first analysed.
CREATE TABLE earlier_values (
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    sums jsonb,
    PRIMARY KEY (experiment, user_id)
);

-- Each experiment's latest analysis, and what the next needs: the shape that its sums have, what
-- its tests have shown, and the `checkpoint` that a decision waits for. Once it is `final`, it
-- never changes.
CREATE TABLE results (
    experiment text COLLATE "C" NOT NULL,
    body json,
    definition text,
    fingerprint text,
    final boolean NOT NULL DEFAULT false,
    analysed_at timestamptz,
    seconds float8,
    epochs integer,
    variants integer,
    by_group boolean NOT NULL DEFAULT false,
    standing jsonb NOT NULL DEFAULT '{}'::jsonb,
    checkpoint jsonb,
    PRIMARY KEY (experiment)
) WITH (fillfactor=50);

-- Each change of a decision or of an alert, as it went to its topic. Only an alert's has an
-- `agent`. It is also the webhook's queue.
CREATE TABLE announcements (
    id text COLLATE "C" NOT NULL,
    revision integer NOT NULL,
    "time" timestamptz NOT NULL,
    body json NOT NULL,
    notify_at timestamptz,
    attempts integer NOT NULL DEFAULT 0,
    topic text NOT NULL,
    agent text COLLATE "C",
    PRIMARY KEY (topic, id, revision)
);
CREATE INDEX alerts_by_agent ON announcements (agent) WHERE topic = 'alerts'::text;
CREATE INDEX announcements_to_notify ON announcements (notify_at) WHERE notify_at IS NOT NULL;

-- Each challenger's interval on the primary metric, over time.
CREATE TABLE interval_history (
    experiment text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    "time" timestamptz NOT NULL,
    users integer NOT NULL,
    difference float8 NOT NULL,
    low float8 NOT NULL,
    high float8 NOT NULL,
    PRIMARY KEY (experiment, variant, "time")
);

-- Turns drawn at random for a person to score. A row holds all that the correction needs, so it
-- outlives its run.
CREATE TABLE audits (
    id text COLLATE "C" NOT NULL DEFAULT gen_random_uuid(),
    experiment text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    judge_score float8 NOT NULL,
    answer_length integer NOT NULL,
    offered_at timestamptz NOT NULL DEFAULT now(),
    value float8,
    reviewer text,
    reviewed_at timestamptz,
    holder text,
    metric text COLLATE "C" NOT NULL,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (id)
);
CREATE UNIQUE INDEX audits_by_user ON audits (experiment, user_id, md5(metric));

-- =================================================================================================
-- Monitors
-- =================================================================================================

-- When each agent was last looked at, with its rolling means. Whoever looks at it locks its row.
CREATE TABLE watches (
    agent text COLLATE "C" NOT NULL,
    fingerprint numeric,
    changed_at timestamptz NOT NULL DEFAULT now(),
    looked_at timestamptz NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamptz,
    silences jsonb NOT NULL DEFAULT '{}'::jsonb,
    means jsonb NOT NULL DEFAULT '{}'::jsonb,
    PRIMARY KEY (agent)
) WITH (fillfactor=50);

-- A summary of each hour of an agent's last five weeks, made from a sample of its runs. It names
-- nobody. `counts` is how many values the day had when it was read.
CREATE TABLE past_days (
    agent text COLLATE "C" NOT NULL,
    day bigint NOT NULL,
    read_at timestamptz NOT NULL DEFAULT now(),
    counts jsonb NOT NULL,
    hours json NOT NULL,
    PRIMARY KEY (agent, day)
);

-- When each model and prompt version was first and last seen in an agent's turns. While only one
-- user's turns have had a name, it is theirs, and goes when they are erased.
CREATE TABLE sightings (
    agent text COLLATE "C" NOT NULL,
    field text NOT NULL,
    digest uuid NOT NULL,
    name text NOT NULL,
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    user_id text COLLATE "C",
    PRIMARY KEY (agent, field, digest)
) WITH (fillfactor=50);

-- =================================================================================================
-- Judging
-- =================================================================================================

-- The work of one version of an evaluator on a run. `experiment` is the one whose pins it uses, and
-- others that pin the same share it. The pending rows are the judges' queue.
CREATE TABLE judgments (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    run_id text COLLATE "C" NOT NULL,
    evaluator text NOT NULL,
    requested boolean NOT NULL DEFAULT false,
    user_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    experiment text COLLATE "C",
    variant text COLLATE "C",
    rubric_id text,
    rubric_version integer,
    model text,
    status text NOT NULL DEFAULT 'pending'::text,
    reason text,
    scores jsonb NOT NULL DEFAULT '{}'::jsonb,
    score float8,
    reasons jsonb NOT NULL DEFAULT '{}'::jsonb,
    tokens bigint,
    cost_usd float8,
    judge_run_id text COLLATE "C",
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    backfilled boolean NOT NULL DEFAULT false,
    needs_model boolean NOT NULL,
    leased_until timestamptz,
    attempts integer NOT NULL DEFAULT 0,
    PRIMARY KEY (id)
) WITH (autovacuum_vacuum_scale_factor=0.02);
CREATE INDEX judgments_by_agent ON judgments (agent, finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX judgments_by_rubric ON judgments (rubric_id, finished_at) WHERE finished_at IS NOT NULL AND rubric_id IS NOT NULL;
CREATE INDEX judgments_by_run ON judgments (run_id);
CREATE INDEX judgments_pending ON judgments (needs_model, requested DESC, backfilled, id) WHERE status = 'pending'::text;
CREATE UNIQUE INDEX judgments_once ON judgments (run_id, evaluator, COALESCE(experiment, ''::text)) WHERE NOT requested;
CREATE UNIQUE INDEX judgments_requested_once ON judgments (run_id, evaluator) WHERE requested AND status = 'pending'::text;

-- A turn that an experiment has had judged by one evaluator, with a copy of the judgment's status,
-- scores and cost. It outlasts its run. The view `ranked_picks` says which count, and
-- `judged_scores` has their scores.
CREATE TABLE picks (
    judgment_id bigint NOT NULL,
    priority float8,
    experiment text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    evaluator text NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    account_id text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    status text NOT NULL,
    scores jsonb NOT NULL DEFAULT '{}'::jsonb,
    tokens bigint,
    cost_usd float8,
    began timestamptz,
    PRIMARY KEY (run_id, experiment, evaluator)
) WITH (fillfactor=80);
CREATE INDEX picks_by_priority ON picks (account_id, experiment, priority);
CREATE INDEX picks_by_user ON picks (user_id, experiment);
CREATE INDEX picks_scored ON picks (experiment, variant) WHERE status = 'scored'::text;

-- The sampler's account for each experiment. `earned` and `paid` count turns. An experiment's
-- conversations have an account and users of their own, under its id, a tab and `conversations`.
CREATE TABLE panels (
    experiment text COLLATE "C" NOT NULL,
    earned float8 NOT NULL DEFAULT 0,
    paid bigint NOT NULL DEFAULT 0,
    threshold float8 NOT NULL DEFAULT 0,
    scan_time timestamptz,
    scan_run text COLLATE "C" NOT NULL DEFAULT ''::text,
    scanned bigint NOT NULL DEFAULT 0,
    reopened boolean NOT NULL DEFAULT false,
    agent text COLLATE "C",
    day date NOT NULL DEFAULT '1970-01-01'::date,
    paid_that_day integer NOT NULL DEFAULT 0,
    linked_at timestamptz NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamptz,
    PRIMARY KEY (experiment)
) WITH (fillfactor=20);

-- What each batch adds to that account. Appending makes no worker wait for another.
CREATE TABLE panel_earnings (
    experiment text COLLATE "C" NOT NULL,
    earned float8 NOT NULL,
    paid integer NOT NULL
) WITH (autovacuum_vacuum_scale_factor=0);
ALTER TABLE panel_earnings REPLICA IDENTITY FULL;

-- Everyone who has had a turn that could be judged, and whether they are on the panel.
CREATE TABLE panel_users (
    priority float8 NOT NULL,
    lowest_priority float8 NOT NULL,
    ceiling float8 NOT NULL,
    threshold float8 NOT NULL,
    first_turn timestamptz NOT NULL,
    last_turn timestamptz NOT NULL,
    waiting_since timestamptz,
    admitted boolean NOT NULL,
    owed boolean NOT NULL,
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    lowest_run text COLLATE "C" NOT NULL,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text,
    PRIMARY KEY (experiment, user_id, variant, group_id)
) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05);
CREATE INDEX panel_users_left_out ON panel_users (experiment, priority) WHERE NOT admitted;
CREATE INDEX panel_users_waiting ON panel_users (experiment, waiting_since) WHERE admitted AND waiting_since IS NOT NULL;

-- Users of whom other picks may count now, until the `scores` topic has been told. One who
-- `is_relinked` has lost or won a guest, and waits to be listed anew in the panel.
CREATE TABLE reranked_users (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    is_relinked boolean NOT NULL DEFAULT false,
    PRIMARY KEY (id)
) WITH (autovacuum_vacuum_scale_factor=0);

-- Turns that are not queued, and are judged if the account comes to allow it.
CREATE TABLE spare_turns (
    priority float8 NOT NULL,
    experiment text COLLATE "C",
    user_id text COLLATE "C",
    variant text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    group_id text COLLATE "C" NOT NULL DEFAULT ''::text
);
ALTER TABLE spare_turns REPLICA IDENTITY FULL;
CREATE INDEX spare_turns_by_priority ON spare_turns (experiment, priority);
CREATE UNIQUE INDEX spare_turns_by_user ON spare_turns (experiment, user_id, run_id);

-- What judging an agent took on one day, with benchmarks and calibrations (`of_benchmarks`) apart.
-- The `charged_` columns add an estimate of what is not known, and are held against the budget.
CREATE TABLE judge_spend (
    day date NOT NULL,
    agent text COLLATE "C" NOT NULL,
    tokens bigint NOT NULL,
    usd float8 NOT NULL,
    charged_tokens bigint NOT NULL,
    charged_usd float8 NOT NULL,
    of_benchmarks boolean NOT NULL DEFAULT false,
    PRIMARY KEY (day, agent, of_benchmarks)
) WITH (fillfactor=20);

-- The conversations that have had a turn since they were last sampled, until they go quiet.
CREATE TABLE open_conversations (
    id uuid NOT NULL,
    ended timestamptz NOT NULL,
    stored_at timestamptz NOT NULL,
    agent text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (id)
) WITH (autovacuum_vacuum_scale_factor=0.02);
CREATE INDEX open_conversations_by_end ON open_conversations (agent, ended);

-- Another judge's judgment of an audited turn, in a calibration. `candidate` is a digest of the
-- judge's model and rubric. It enters no total.
CREATE TABLE candidate_scores (
    candidate text COLLATE "C" NOT NULL,
    audit_id text COLLATE "C" NOT NULL,
    status text NOT NULL DEFAULT 'pending'::text,
    reason text,
    scores jsonb NOT NULL DEFAULT '{}'::jsonb,
    tokens bigint,
    cost_usd float8,
    leased_until timestamptz,
    attempts integer NOT NULL DEFAULT 0,
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    agent text COLLATE "C" NOT NULL,
    evaluator text NOT NULL,
    model text NOT NULL,
    rubric json,
    PRIMARY KEY (audit_id, candidate),
    FOREIGN KEY (audit_id) REFERENCES audits(id) ON DELETE CASCADE,
    UNIQUE (id)
);
CREATE INDEX candidate_scores_pending ON candidate_scores (audit_id) WHERE status = 'pending'::text;

-- =================================================================================================
-- Offline evaluation
-- =================================================================================================

-- Stored cases. One that was a live run names its user, so that erasure removes it.
CREATE TABLE benchmark_cases (
    id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    title text NOT NULL,
    input_prompt text NOT NULL,
    expected_output text,
    contexts jsonb,
    source_run_id text COLLATE "C",
    source_user_id text COLLATE "C",
    last_run_id text COLLATE "C",
    "position" bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    history jsonb,
    variables jsonb,
    version integer NOT NULL DEFAULT 1,
    leased_until timestamptz,
    attempts integer NOT NULL DEFAULT 0,
    PRIMARY KEY (id)
);
CREATE INDEX benchmark_cases_by_agent ON benchmark_cases (agent, "position");

-- The reports that builds publish. Their cases are apart from `body`, so that a list does not read
-- them.
CREATE TABLE reports (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    agent text COLLATE "C" NOT NULL,
    body json NOT NULL,
    branch text,
    cases json,
    text_time timestamptz DEFAULT now(),
    PRIMARY KEY (id)
);
CREATE INDEX reports_by_agent ON reports (agent, id);
CREATE INDEX reports_with_text ON reports (text_time) WHERE text_time IS NOT NULL;

-- =================================================================================================
-- Access and privacy
-- =================================================================================================

-- The digest, the role, the agents and the last use of each API key. `serve` reads it on any
-- release's schema.
CREATE TABLE keys (
    name text NOT NULL,
    digest bytea NOT NULL,
    role text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz,
    agents text[],
    created_by text,
    last_used_at timestamptz,
    CONSTRAINT api_keys_pkey PRIMARY KEY (name),
    CONSTRAINT api_keys_digest_key UNIQUE (digest)
);

-- Who is signed in to the console. The id gives away neither the cookie nor the key.
CREATE TABLE sessions (
    id text COLLATE "C" NOT NULL,
    key_name text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    groups text[],
    PRIMARY KEY (id)
);

-- Digests of erased users, and of their runs and traces, so that a replay leaves them out.
CREATE TABLE erased (
    kind text NOT NULL,
    digest bytea NOT NULL,
    PRIMARY KEY (kind, digest)
);

-- One row, which says how far runs, text and minutes have been purged.
CREATE TABLE retention (
    rows_before timestamptz NOT NULL,
    text_before timestamptz NOT NULL,
    blanked_before timestamptz NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamptz,
    minutes_before bigint NOT NULL DEFAULT 0
);
ALTER TABLE retention REPLICA IDENTITY FULL;

-- =================================================================================================
-- Kafka and the processes
-- =================================================================================================

-- How far each partition is stored. `topic_id` includes the cluster's id, and `lost` counts records
-- that Kafka deleted unread.
CREATE TABLE offsets (
    consumer_group text NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    next_offset bigint NOT NULL,
    record_time timestamptz NOT NULL,
    stored_at timestamptz NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    topic_id text,
    behind interval,
    lost bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (consumer_group, topic, partition)
) WITH (fillfactor=20);

-- When each transaction that wrote runs, scores or outcomes committed, by when it began, which is
-- their `written_at`. It is the views' `stored_at`.
CREATE TABLE commits (
    written_at timestamptz NOT NULL,
    stored_at timestamptz,
    PRIMARY KEY (written_at)
);
CREATE INDEX commits_in_order ON commits (stored_at);

-- Records that wait to go to Kafka, written in the transaction that caused them.
CREATE TABLE outbox (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    topic text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX outbox_by_topic ON outbox (topic, id);

-- What the `aggregates` topic last said for each id.
CREATE TABLE published_aggregates (
    agent text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    body json NOT NULL,
    PRIMARY KEY (agent, digest)
);

-- At most one row: whose topics the outbox feeds. A copy of the database is free to take another.
CREATE TABLE topic_prefix (
    only_row boolean NOT NULL DEFAULT true,
    prefix text NOT NULL,
    database oid NOT NULL,
    PRIMARY KEY (only_row),
    CHECK (only_row)
);

-- What each process says of itself: its stalled tasks and, for a judge, its models and their
-- pauses. A row lapses by itself.
CREATE TABLE processes (
    id uuid NOT NULL,
    role text NOT NULL,
    stalls jsonb NOT NULL,
    models jsonb,
    until timestamptz NOT NULL,
    PRIMARY KEY (id)
) WITH (fillfactor=20);

-- The files that `migrate` has applied.
CREATE TABLE migrations (
    name text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (name)
);

-- =================================================================================================
-- Triggers
-- =================================================================================================

CREATE FUNCTION answer_picks()
 RETURNS trigger
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
AS $$
BEGIN
    UPDATE picks SET (status, scores, tokens, cost_usd) = (j.status, j.scores, j.tokens, j.cost_usd)
    FROM written j
    WHERE picks.run_id = ANY(ARRAY(SELECT run_id FROM written))
        AND judgment_id = j.id AND picks.status <> j.status;
    RETURN NULL;
END
$$;

CREATE FUNCTION await_read_lease()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
DECLARE
    expiry timestamptz;
BEGIN
    -- The row stays locked until the commit, so no server renews the lease meanwhile.
    INSERT INTO read_lease DEFAULT VALUES ON CONFLICT (id) DO UPDATE SET version = excluded.version
    WHERE read_lease.version <> excluded.version RETURNING expires_at INTO expiry;
    IF expiry > clock_timestamp() THEN
        -- The clock may have been set back.
        PERFORM pg_sleep(least(date_part('epoch', expiry - clock_timestamp()), 1));
    END IF;
    RETURN NULL;
END
$$;

CREATE FUNCTION drop_commits()
 RETURNS trigger
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
AS $$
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

-- Deletes a run's exposures with it.
CREATE FUNCTION drop_exposures()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    DELETE FROM exposures WHERE run_id = ANY(ARRAY(SELECT run_id FROM deleted));
    RETURN NULL;
END
$$;

CREATE FUNCTION note_answers()
 RETURNS trigger
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
AS $$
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

-- Notes in `changes` the users that a statement wrote about. The other `note_` triggers do so for
-- their own cases.
CREATE FUNCTION note_changes()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    INSERT INTO changes (experiment, size, users)
    SELECT experiment, count(*), array_agg(user_id) FROM written
    WHERE experiment IS NOT NULL GROUP BY experiment;
    RETURN NULL;
END
$$;

CREATE FUNCTION note_commit()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    -- If another began in the same microsecond, its rows are loaded again.
    INSERT INTO commits VALUES (now())
    ON CONFLICT (written_at) DO UPDATE SET stored_at = NULL WHERE commits.stored_at IS NOT NULL;
    RETURN NULL;
END
$$;

CREATE FUNCTION note_deletions()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
DECLARE
    forgotten text[] COLLATE "C" := ARRAY(
        SELECT user_id FROM (SELECT DISTINCT user_id FROM deleted) users WHERE EXISTS (
            SELECT FROM erased WHERE (kind, digest) = ('user', sha256(convert_to(user_id, 'UTF8')))
        )
    );
    one text COLLATE "C";
BEGIN
    FOREACH one IN ARRAY forgotten LOOP
        -- A locked row is being taken by an analysis.
        UPDATE changes SET users = array_remove(users, one)
        WHERE id IN (SELECT id FROM changes WHERE one = ANY(users) FOR UPDATE SKIP LOCKED);
    END LOOP;
    IF TG_TABLE_NAME <> 'outcomes' THEN
        INSERT INTO changes (experiment, size, users, erased)
        SELECT experiment, count(*),
            coalesce(array_agg(user_id) FILTER (WHERE user_id <> ALL(forgotten)), '{}'),
            ARRAY(SELECT md5(unnest(forgotten))::uuid)
        FROM deleted WHERE experiment IS NOT NULL GROUP BY experiment;
    END IF;
    RETURN NULL;
END
$$;

CREATE FUNCTION note_erased_user()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    UPDATE revision SET erased_users = DEFAULT;
    RETURN NULL;
END
$$;

CREATE FUNCTION note_links()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    INSERT INTO changes (size, users)
    SELECT count(*), array_agg(id) FROM written, unnest(ARRAY[guest_id, user_id]) id
    HAVING count(*) > 0;
    RETURN NULL;
END
$$;

CREATE FUNCTION note_outcomes()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    INSERT INTO changes (metric, size, users)
    SELECT metric, count(*), array_agg(user_id) FROM written GROUP BY metric;
    RETURN NULL;
END
$$;

CREATE FUNCTION note_relinked()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    INSERT INTO reranked_users (experiment, user_id, is_relinked)
    SELECT panel, unnest(ARRAY[OLD.user_id, NEW.user_id]), true
    FROM experiments, unnest(ARRAY[id, id || E'\tconversations']) panel
    WHERE is_running AND EXISTS (
        SELECT FROM panel_users
        WHERE experiment = panel AND user_id IN (OLD.guest_id, OLD.user_id) OFFSET 0
    );
    RETURN NULL;
END
$$;

CREATE FUNCTION note_rewriting()
 RETURNS trigger
 LANGUAGE plpgsql
AS $$
BEGIN
    NEW.written_at = now();
    RETURN NEW;
END
$$;

CREATE FUNCTION time_commit()
 RETURNS trigger
 LANGUAGE plpgsql
 SET enable_seqscan TO 'off'
AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(TG_RELID::integer, 0);
    UPDATE commits SET stored_at = greatest(
        clock_timestamp(), (SELECT max(stored_at) + interval '1 microsecond' FROM commits)
    ) WHERE written_at = NEW.written_at;
    RETURN NULL;
END
$$;

CREATE TRIGGER note_delete AFTER DELETE ON assignments
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION note_deletions();
CREATE TRIGGER note_insert AFTER INSERT ON assignments
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();
CREATE TRIGGER note_update AFTER UPDATE ON assignments
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();

CREATE CONSTRAINT TRIGGER time_commit AFTER INSERT OR UPDATE ON commits DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW WHEN (new.stored_at IS NULL) EXECUTE FUNCTION time_commit();

CREATE TRIGGER note_delete AFTER DELETE ON erased
    FOR EACH ROW WHEN (old.kind = 'user'::text) EXECUTE FUNCTION note_erased_user();
CREATE TRIGGER note_insert AFTER INSERT ON erased
    FOR EACH ROW WHEN (new.kind = 'user'::text) EXECUTE FUNCTION note_erased_user();

CREATE TRIGGER answer_picks AFTER UPDATE ON judgments
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION answer_picks();

CREATE CONSTRAINT TRIGGER await_read_lease AFTER DELETE OR UPDATE OF digest, role, agents, revoked_at ON keys DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION await_read_lease();

CREATE TRIGGER note_insert AFTER INSERT ON links
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_links();
CREATE TRIGGER note_relinked AFTER UPDATE ON links
    FOR EACH ROW WHEN (old.user_id <> new.user_id) EXECUTE FUNCTION note_relinked();
CREATE TRIGGER note_replaced AFTER UPDATE ON links
    REFERENCING OLD TABLE AS written EXECUTE FUNCTION note_links();
CREATE TRIGGER note_update AFTER UPDATE ON links
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_links();

CREATE TRIGGER note_commit AFTER INSERT ON outcomes EXECUTE FUNCTION note_commit();
CREATE TRIGGER note_delete AFTER DELETE ON outcomes
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION note_deletions();
CREATE TRIGGER note_insert AFTER INSERT ON outcomes
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_outcomes();
CREATE TRIGGER note_update AFTER UPDATE ON outcomes
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_outcomes();

CREATE CONSTRAINT TRIGGER await_read_lease AFTER INSERT OR DELETE OR UPDATE ON overrides DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION await_read_lease();
CREATE TRIGGER note_delete AFTER DELETE ON overrides
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION note_deletions();
CREATE TRIGGER note_insert AFTER INSERT ON overrides
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();
CREATE TRIGGER note_update AFTER UPDATE ON overrides
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();

CREATE TRIGGER note_answers AFTER UPDATE ON picks
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_answers();
CREATE TRIGGER note_delete AFTER DELETE ON picks
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION note_deletions();
CREATE TRIGGER note_insert AFTER INSERT ON picks
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();
CREATE TRIGGER note_shared_answers AFTER INSERT ON picks
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_answers();
CREATE TRIGGER note_update AFTER UPDATE ON picks
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();

CREATE CONSTRAINT TRIGGER await_read_lease AFTER UPDATE ON revision DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION await_read_lease();

CREATE TRIGGER drop_commits AFTER DELETE ON runs
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION drop_commits();
CREATE TRIGGER drop_exposures AFTER DELETE ON runs
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION drop_exposures();
CREATE TRIGGER note_commit AFTER INSERT ON runs EXECUTE FUNCTION note_commit();

CREATE TRIGGER drop_commits AFTER DELETE ON scores
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION drop_commits();
CREATE TRIGGER note_commit AFTER INSERT OR UPDATE ON scores EXECUTE FUNCTION note_commit();
CREATE TRIGGER note_rewriting BEFORE UPDATE ON scores
    FOR EACH ROW EXECUTE FUNCTION note_rewriting();

CREATE TRIGGER note_delete AFTER DELETE ON user_scores
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION note_deletions();
CREATE TRIGGER note_insert AFTER INSERT ON user_scores
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();
CREATE TRIGGER note_update AFTER UPDATE ON user_scores
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();

CREATE TRIGGER note_delete AFTER DELETE ON user_turns
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION note_deletions();
CREATE TRIGGER note_insert AFTER INSERT ON user_turns
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();
CREATE TRIGGER note_update AFTER UPDATE ON user_turns
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();

-- =================================================================================================
-- Views
-- =================================================================================================

-- The documents or messages that a list of digests stands for.
CREATE FUNCTION shared_items(in_slot smallint, digests bytea[])
 RETURNS jsonb
 LANGUAGE sql
 STABLE PARALLEL SAFE STRICT SECURITY DEFINER
 SET jit TO 'off'
BEGIN ATOMIC
 SELECT jsonb_agg(item.value ORDER BY named.place, part.place, item.place) AS jsonb_agg
    FROM unnest(shared_items.digests) WITH ORDINALITY named(digest, place),
     LATERAL ( SELECT shared_texts.items,
             shared_texts.parts
            FROM shared_texts
           WHERE ((shared_texts.slot = shared_items.in_slot) AND (shared_texts.digest = named.digest))
          OFFSET 0) found,
     LATERAL unnest(COALESCE(found.parts, '{NULL}'::bytea[])) WITH ORDINALITY part(digest, place),
     LATERAL jsonb_array_elements(COALESCE(found.items, ( SELECT shared_texts.items
            FROM shared_texts
           WHERE ((shared_texts.slot = shared_items.in_slot) AND (shared_texts.digest = part.digest))))) WITH ORDINALITY item(value, place);
END;

-- One run's row of `texts`.
CREATE FUNCTION text_at(in_slot smallint, at timestamptz, id text)
 RETURNS texts
 LANGUAGE plpgsql
 STABLE PARALLEL SAFE STRICT
 SET plan_cache_mode TO 'force_generic_plan'
 SET enable_seqscan TO 'off'
AS $$
BEGIN
    RETURN (SELECT texts FROM texts WHERE (slot, time, run_id) = (in_slot, at, id));
END
$$;

-- The buckets with what waits to be added to them. A key can have several rows, which add up.
CREATE VIEW bucket_parts AS
 SELECT buckets.width, buckets.agent, buckets.start, buckets.experiment, buckets.variant,
    buckets.metric, buckets.count, buckets.total, buckets.sketch, buckets.is_repeat,
    buckets.environment
   FROM buckets
UNION ALL
 SELECT width.width, bucket_additions.agent,
    COALESCE(bucket_additions.start - bucket_additions.start % NULLIF(width.width, 0)::bigint, 0::bigint) AS start,
    bucket_additions.experiment, bucket_additions.variant, bucket_additions.metric,
    bucket_additions.count, bucket_additions.total, bucket_additions.sketch,
    bucket_additions.is_repeat, bucket_additions.environment
   FROM bucket_additions, unnest(ARRAY[60, 3600, 0]) width(width);

-- A user's turn in one variant of one experiment, without its text.
CREATE VIEW exposed_turns AS
 SELECT e.run_id, e."time", e.experiment, e.variant, e.epoch, e.outside, run.user_id,
    run.group_id, run.agent, run.kind, run.fallback, run.environment, run.thread_id,
    run.status, run.error, run.latency_ms, run.input_tokens, run.output_tokens, run.cost_usd,
    run.metrics, run.tags
   FROM exposures e,
    LATERAL ( SELECT runs.user_id, runs.group_id, runs.agent, runs.kind, runs.fallback,
            runs.environment, runs.thread_id, runs.status, runs.error, runs.latency_ms,
            runs.input_tokens, runs.output_tokens, runs.cost_usd, runs.metrics, runs.tags
           FROM runs
          WHERE runs.run_id = e.run_id
         OFFSET 0) run
  WHERE e.variant IS NOT NULL AND (run.kind = ANY (ARRAY['chat'::text, 'kb'::text, 'shadow'::text]));

-- The exposed turns that an experiment counts, if they are in their unit's own variant.
CREATE VIEW counted_turns AS
 SELECT exposed_turns.run_id, exposed_turns."time", exposed_turns.experiment,
    exposed_turns.variant, exposed_turns.epoch, exposed_turns.outside, exposed_turns.user_id,
    exposed_turns.group_id, exposed_turns.agent, exposed_turns.kind, exposed_turns.fallback,
    exposed_turns.environment, exposed_turns.thread_id, exposed_turns.status,
    exposed_turns.error, exposed_turns.latency_ms, exposed_turns.input_tokens,
    exposed_turns.output_tokens, exposed_turns.cost_usd, exposed_turns.metrics,
    exposed_turns.tags
   FROM exposed_turns
  WHERE NOT exposed_turns.fallback AND NOT exposed_turns.outside;

CREATE VIEW turns_by_unit AS
 SELECT own.experiment, own.user_id, own.group_id, own.agent, own.variant, own.first_time,
    own.first_tags, own.tag_times,
    unit_digest(
        CASE
            WHEN results.by_group THEN own.group_id
            ELSE NULL::text
        END, COALESCE(links.user_id, own.user_id)) AS unit
   FROM user_turns own
     JOIN results USING (experiment)
     LEFT JOIN links ON links.guest_id = own.user_id;

CREATE VIEW ranked_picks AS
 SELECT pick.judgment_id, pick.priority, pick.experiment, pick.run_id, pick.evaluator,
    pick.user_id, pick.account_id, pick.variant, pick.group_id, pick.status, pick.scores,
    pick.tokens, pick.cost_usd,
    pick.priority IS NOT NULL AND (pick.priority = 1::float8 OR NOT COALESCE(( SELECT pick.priority < panel_users.threshold OR NOT (EXISTS ( SELECT
                   FROM picks lower
                  WHERE lower.experiment = pick.experiment AND lower.account_id = pick.account_id AND lower.variant = pick.variant AND lower.group_id = pick.group_id AND lower.evaluator = pick.evaluator AND lower.priority < pick.priority AND (lower.status = ANY (ARRAY['scored'::text, 'not_applicable'::text]))
                 OFFSET 0))
           FROM panel_users
          WHERE panel_users.experiment = (pick.experiment ||
                CASE
                    WHEN pick.began IS NULL THEN ''::text
                    ELSE '	conversations'::text
                END) AND panel_users.user_id = pick.account_id AND panel_users.variant = pick.variant AND panel_users.group_id = pick.group_id AND panel_users.admitted), false) OR pick.began IS NOT NULL AND (EXISTS ( SELECT
           FROM picks later
          WHERE later.account_id = pick.account_id AND later.experiment = pick.experiment AND later.priority = pick.priority AND later.evaluator = pick.evaluator AND later.judgment_id > pick.judgment_id AND (later.status = ANY (ARRAY['scored'::text, 'not_applicable'::text]))
         OFFSET 0))) AS superseded,
    pick.began
   FROM picks pick;

CREATE VIEW judged_scores AS
 SELECT ranked_picks.experiment, ranked_picks.user_id, ranked_picks.variant,
    ranked_picks.group_id, ranked_picks.run_id, jsonb_each.key COLLATE "C" AS metric,
    jsonb_each.value::float8 AS value
   FROM ranked_picks, LATERAL jsonb_each(ranked_picks.scores) jsonb_each(key, value)
  WHERE NOT ranked_picks.superseded;

-- How each agent is judged.
CREATE VIEW policies AS
 SELECT applied.name AS agent, applied.body
   FROM applied
  WHERE applied.section = 'judging'::text;

-- Each declared metric: which way is better, and how a unit's value is made.
CREATE VIEW metrics AS
 SELECT applied.name, COALESCE(applied.body ->> 'better'::text, 'higher'::text) AS better,
    applied.body ->> 'per_user'::text AS per_user,
    (applied.body ->> 'cap'::text)::float8 AS cap
   FROM applied
  WHERE applied.section = 'metrics'::text;

-- Each run's text, put together as it was sent.
CREATE VIEW run_texts AS
 SELECT runs.run_id, own.input, own.output, own.reference, own.tool_calls, own.variables,
    COALESCE(own.contexts, shared_items(own.slot, own.context_digests)) AS contexts,
    COALESCE(own.history, shared_items(own.slot, own.history_digests)) AS history
   FROM runs,
    LATERAL text_at(runs.slot, runs."time", runs.run_id) own("time", slot, run_id, input, output, reference, tool_calls, variables, contexts, history, context_digests, history_digests);

CREATE VIEW analytics.runs AS
 SELECT runs.run_id, runs."time", runs.user_id, runs.agent, runs.experiment, runs.variant,
    runs.epoch, runs.prompt_version, runs.fallback, runs.kind, runs.status, runs.error,
    runs.latency_ms, runs.model, runs.input_tokens, runs.output_tokens, runs.cached_tokens,
    runs.cost_usd, texts.input, texts.output,
    COALESCE(texts.contexts, shared_items(runs.slot, texts.context_digests)) AS contexts,
    texts.reference, runs.thread_id, runs.message_id, runs.trace_id, runs.metrics, runs.tags,
    runs.environment, runs.cache_write_tokens, runs.model_calls,
    COALESCE(texts.history, shared_items(runs.slot, texts.history_digests)) AS history,
    texts.tool_calls, texts.variables, runs.group_id, runs.audio_input_tokens,
    runs.audio_output_tokens, commits.stored_at, runs.shadow_of
   FROM runs
     LEFT JOIN texts USING (slot, "time", run_id)
     LEFT JOIN commits USING (written_at)
  WHERE runs.kind <> 'eval-benchmark'::text;

CREATE VIEW analytics.scores AS
 SELECT s.run_id, s."time", r."time" AS run_time, r.user_id, r.agent,
    COALESCE(own.experiment, r.experiment) AS experiment,
    COALESCE(own.variant, r.variant) AS variant, s.metric, s.value, s.source, s.counted,
    s.evaluator_version, s.reason,
    s.source = 'judge'::text AND
        CASE
            WHEN NOT s.counted THEN s.author <> 'request'::text
            ELSE (EXISTS ( SELECT
               FROM counted_turns turn
                 JOIN panels USING (experiment, agent)
              WHERE turn.run_id = s.run_id AND turn.experiment = COALESCE(own.experiment, r.experiment) AND NOT (EXISTS ( SELECT
                       FROM judged_scores
                      WHERE judged_scores.run_id = s.run_id AND judged_scores.experiment = turn.experiment AND judged_scores.metric = s.metric
                     OFFSET 0))
             OFFSET 0))
        END AS superseded,
    md5(ROW(s.run_id, s.metric, s.author)::text) AS id, commits.stored_at
   FROM scores s
     JOIN runs r USING (run_id)
     LEFT JOIN commits ON commits.written_at = s.written_at
     LEFT JOIN exposures own ON s.source = 'judge'::text AND starts_with(s.author, 'for '::text) AND own.run_id = s.run_id AND own.experiment = substr(s.author, 5)
  WHERE r.kind <> 'eval-benchmark'::text AND (s.metric <> 'rating'::text OR s.value <> 0::float8);

CREATE VIEW analytics.judgments AS
 SELECT judgments.run_id, judgments.agent, judgments.experiment, judgments.variant,
    judgments.evaluator, judgments.status, judgments.reason, judgments.requested,
    judgments.rubric_id, judgments.rubric_version, judgments.model, judgments.tokens,
    judgments.cost_usd, judgments.created_at, judgments.finished_at
   FROM judgments;

CREATE VIEW analytics.assignments AS
 SELECT a.experiment, a.user_id, a.first_variant AS variant, a.first_epoch AS epoch,
    a.first_time AS "time",
    (EXISTS ( SELECT
           FROM overrides o
          WHERE o.experiment = a.experiment AND (o.user_id = a.user_id AND o.group_id = ''::text OR o.user_id = ''::text AND o.group_id = a.group_id))) AS overridden,
    NULLIF(a.group_id, ''::text) AS group_id
   FROM assignments a;

CREATE VIEW analytics.minutes AS
 SELECT to_timestamp(bucket_parts.start::float8) AS minute, bucket_parts.agent,
    NULLIF(bucket_parts.experiment, ''::text) AS experiment,
    NULLIF(bucket_parts.variant, ''::text) AS variant, bucket_parts.metric,
    sum(bucket_parts.count)::bigint AS count, sum(bucket_parts.total) AS total,
        CASE
            WHEN abs(sum(bucket_parts.total)) < 1e-300::float8 THEN 0::float8
            ELSE sum(bucket_parts.total) / sum(bucket_parts.count)::bigint::float8
        END AS mean,
    bucket_parts.width AS seconds,
    COALESCE(NULLIF(bucket_parts.environment, ''::text), 'production'::text) AS environment
   FROM bucket_parts, retention
  WHERE (bucket_parts.width = 86400 OR bucket_parts.width =
        CASE
            WHEN bucket_parts.start < retention.minutes_before THEN 3600
            ELSE 60
        END) AND NOT bucket_parts.is_repeat
  GROUP BY bucket_parts.width, bucket_parts.start, bucket_parts.agent, bucket_parts.experiment, bucket_parts.variant, bucket_parts.metric, bucket_parts.environment
 HAVING sum(bucket_parts.count) > 0::numeric;

CREATE VIEW analytics.outcomes AS
 SELECT outcomes.outcome_id, outcomes."time", outcomes.user_id, outcomes.metric,
    outcomes.value, outcomes.environment, outcomes.group_id, commits.stored_at,
    outcomes.thread_id
   FROM outcomes
     LEFT JOIN commits USING (written_at);

CREATE VIEW analytics.exposures AS
 SELECT e.run_id, e."time", runs.user_id, runs.group_id, runs.agent, e.experiment, e.variant,
    e.variant IS NOT NULL AND (runs.kind = ANY (ARRAY['chat'::text, 'kb'::text, 'shadow'::text])) AND NOT runs.fallback AND NOT e.outside AS counted
   FROM exposures e
     JOIN runs USING (run_id)
  WHERE runs.kind <> 'eval-benchmark'::text;

CREATE VIEW analytics.links AS
 SELECT links.guest_id, links.user_id, links."time"
   FROM links;

CREATE VIEW analytics.judged_scores AS
 SELECT ranked_picks.experiment, ranked_picks.run_id, ranked_picks.user_id,
    ranked_picks.variant, jsonb_each.key AS metric,
    jsonb_each.value::float8 AS value, ranked_picks.superseded
   FROM ranked_picks, LATERAL jsonb_each(ranked_picks.scores) jsonb_each(key, value);

CREATE VIEW analytics.experiments AS
 SELECT experiments.id AS experiment, listed.variant ->> 'label'::text AS variant,
    listed.place = 1 AS is_control, experiments.body ->> 'agent'::text AS agent,
    experiments.body ->> 'status'::text AS status,
    experiments.body ->> 'hypothesis'::text AS hypothesis,
    experiments.body #>> '{plan,primary}'::text[] AS primary_metric,
    (listed.variant ->> 'weight'::text)::float8 AS weight,
    COALESCE((listed.variant ->> 'disabled'::text)::boolean, false) AS disabled,
    COALESCE((experiments.body ->> 'shipped'::text) = (listed.variant ->> 'label'::text), false) AS shipped,
    (experiments.body ->> 'started_at'::text)::timestamptz AS started_at,
    (experiments.body ->> 'ended_at'::text)::timestamptz AS ended_at,
    (listed.variant -> 'params'::text)::jsonb AS params,
    (experiments.body -> 'plan'::text)::jsonb AS plan
   FROM experiments,
    LATERAL json_array_elements(experiments.body -> 'variants'::text) WITH ORDINALITY listed(variant, place);

CREATE VIEW analytics.verdicts AS
 SELECT announcements.id AS experiment, announcements.revision, announcements."time",
    announcements.body #>> '{verdict,decision}'::text[] AS decision,
    announcements.body #>> '{verdict,variant}'::text[] AS variant,
    announcements.body #>> '{verdict,reason}'::text[] AS reason,
    announcements.body #>> '{verdict,evidence}'::text[] AS evidence,
    announcements.body::jsonb AS results
   FROM announcements
  WHERE announcements.topic = 'verdicts'::text;
