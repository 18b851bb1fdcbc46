-- A run may be in several experiments, and the unit that is analysed need not be one user id.

-- A run as one experiment sees it. `runs` itself names only the oldest of its experiments.
CREATE TABLE exposures (
    -- The run's.
    time timestamptz NOT NULL,
    epoch integer,
    -- The experiment leaves it out: for its environment, its time, or its lack of a group.
    outside boolean NOT NULL,
    run_id text COLLATE "C",
    experiment text COLLATE "C",
    variant text COLLATE "C",
    PRIMARY KEY (run_id, experiment)
);
CREATE INDEX exposures_by_variant ON exposures (experiment, variant, time);

-- A foreign key would do the same, and be checked for every row that is stored.
CREATE FUNCTION drop_exposures() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM exposures WHERE run_id = ANY(ARRAY(SELECT run_id FROM deleted));
    RETURN NULL;
END
$$;
CREATE TRIGGER drop_exposures AFTER DELETE ON runs
REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION drop_exposures();

-- The account that each guest logged in to first. The two ids are one user.
CREATE TABLE links (
    guest_id text COLLATE "C" PRIMARY KEY,
    user_id text COLLATE "C" NOT NULL,
    time timestamptz NOT NULL
);
CREATE INDEX links_by_user ON links (user_id);

ALTER TABLE runs ADD group_id text COLLATE "C";
ALTER TABLE outcomes ADD group_id text COLLATE "C";
CREATE INDEX outcomes_by_group ON outcomes (group_id) WHERE group_id IS NOT NULL;

-- These are kept for each id in each of its groups, so that they add up to any unit. No group is ''.
ALTER TABLE assignments ADD group_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT assignments_pkey, ADD PRIMARY KEY (experiment, user_id, group_id);
CREATE INDEX assignments_by_group ON assignments (experiment, group_id, first_time)
    WHERE group_id <> '';
ALTER TABLE outside_assignments ADD group_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT outside_assignments_pkey,
    ADD PRIMARY KEY (experiment, user_id, group_id, environment);
ALTER TABLE user_turns ADD group_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT user_turns_pkey, ADD PRIMARY KEY (experiment, user_id, agent, variant, group_id);
ALTER TABLE user_scores ADD group_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT user_scores_pkey,
    ADD PRIMARY KEY (experiment, user_id, agent, variant, metric, group_id);
ALTER TABLE slices ADD group_id text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE audits ADD group_id text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE tallies ADD by_group boolean NOT NULL DEFAULT false;

-- A link changes its users in every experiment, so it is noted as an outcome is, with no metric.
CREATE FUNCTION note_links() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changes (size, users)
    SELECT count(*), array_agg(id) FROM written, unnest(ARRAY[guest_id, user_id]) id
    HAVING count(*) > 0;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_insert AFTER INSERT ON links
REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_links();
CREATE TRIGGER note_update AFTER UPDATE ON links
REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_links();
CREATE TRIGGER note_replaced AFTER UPDATE ON links
REFERENCING OLD TABLE AS written EXECUTE FUNCTION note_links();

-- A repeat holds runs that are also under an older experiment. An agent's own totals leave it out.
ALTER TABLE buckets ADD is_repeat boolean NOT NULL DEFAULT false, DROP CONSTRAINT buckets_pkey,
    ADD PRIMARY KEY (width, agent, start, experiment, variant, metric, is_repeat);
ALTER TABLE bucket_additions ADD is_repeat boolean NOT NULL DEFAULT false;

CREATE OR REPLACE VIEW bucket_parts AS
SELECT width, agent, start, experiment, variant, metric, count, total, sketch, is_repeat FROM buckets
UNION ALL
SELECT width, agent, coalesce(start - start % nullif(width, 0), 0), experiment, variant, metric,
    count, total, sketch, is_repeat
FROM bucket_additions, unnest(ARRAY[60, 3600, 0]) width;

CREATE OR REPLACE VIEW analytics.minutes AS
SELECT to_timestamp(start) AS minute, agent, nullif(experiment, '') AS experiment,
    nullif(variant, '') AS variant, metric, sum(count)::bigint AS count, sum(total) AS total,
    CASE WHEN abs(sum(total)) < 1e-300 THEN 0 ELSE sum(total) / sum(count)::bigint END AS mean,
    width AS seconds
FROM bucket_parts, retention
WHERE width = CASE WHEN start < minutes_before THEN 3600 ELSE 60 END AND NOT is_repeat
GROUP BY width, start, agent, bucket_parts.experiment, bucket_parts.variant, metric
HAVING sum(count) > 0;
