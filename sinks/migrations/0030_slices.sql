-- Hard limits go by what has arrived lately, and no longer by the runs' own times.

ALTER TABLE experiments ADD limited_metrics jsonb GENERATED ALWAYS AS (jsonb_path_query_array(
    body::jsonb, '$ ? (@.status == "running").plan.guardrails[*] ? (@."limit" != null).metric'
)) STORED;

-- What one batch added for one user, kept for a few minutes where the metric has a hard limit.
CREATE TABLE slices (
    -- A digest of the experiment, agent, variant and metric, which can be too long for an index.
    series uuid,
    -- A hash of the user's id. Those with the lowest stand for all, where there are many.
    position bigint,
    id bigint GENERATED ALWAYS AS IDENTITY,
    arrived_at timestamptz NOT NULL DEFAULT now(),
    total float8 NOT NULL,
    count integer NOT NULL,
    is_nonzero boolean NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (series, position, id)
) WITH (autovacuum_vacuum_scale_factor = 0.05);

DROP INDEX outcomes_by_time;
CREATE INDEX outcomes_by_arrival ON outcomes (stored_at);
ALTER TABLE tallies DROP limits_due_at, DROP window_seconds;

-- The results name what was left out instead.
DROP TABLE experiment_environments;
