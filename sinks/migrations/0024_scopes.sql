-- An experiment that was launched before keeps what it counts. Its `require_audits` and
-- `auto_rollback` are stored as true or false, so the new defaults, which are null, pass it by.
UPDATE experiments SET body = json_merged(body, json_build_object(
    'counts_from', body -> 'plan' -> 'starts_at',
    -- A turn that named no environment counted in any.
    'environments', (
        SELECT CASE WHEN lower(name) IN ('production', 'prod') THEN ARRAY[name] ELSE ARRAY[name, ''] END
        FROM (SELECT body -> 'plan' ->> 'environment' AS name) plan WHERE name IS NOT NULL
    )
));

-- The first release noted these as false where the file left them out.
UPDATE applied SET body = body - ARRAY(
    SELECT key FROM unnest(ARRAY['auto_rollback', 'require_audits']) key WHERE body -> key = 'false'
)
WHERE section = 'experiments';

-- How many turns each running experiment has left out. `writer` spreads a count over several rows.
CREATE TABLE left_out_turns (
    experiment text COLLATE "C",
    environment text COLLATE "C",
    -- From before the experiment's start.
    early boolean,
    -- It stands for clients that were served the defaults, whose turns name no experiment.
    of_clients boolean,
    writer smallint,
    turns bigint NOT NULL,
    earliest timestamptz NOT NULL,
    PRIMARY KEY (experiment, environment, early, of_clients, writer)
) WITH (fillfactor = 30);

INSERT INTO left_out_turns
SELECT id, marked.* FROM experiments, LATERAL (
    SELECT coalesce(environment, 'production'),
        coalesce(time < (body ->> 'counts_from')::timestamptz, false), false, 0,
        count(*), min(time)
    FROM runs
    WHERE agent = ANY(ARRAY(SELECT json_array_elements_text(body -> 'agents'))) AND experiment = id
        AND outside AND variant IS NOT NULL AND kind IN ('chat', 'kb')
    GROUP BY 1, 2 ORDER BY 5 DESC LIMIT 20
) marked
WHERE body ->> 'status' = 'running'
    AND coalesce(body ->> 'counts_from', body ->> 'environments') IS NOT NULL;

-- Reported assignments that a running experiment leaves out. An empty environment is none.
CREATE TABLE outside_assignments (
    experiment text COLLATE "C",
    user_id text COLLATE "C",
    environment text COLLATE "C",
    time timestamptz NOT NULL,
    variant text COLLATE "C" NOT NULL,
    epoch integer,
    PRIMARY KEY (experiment, user_id, environment)
);
