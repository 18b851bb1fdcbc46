-- Joins the tables that did one job.

-- `better` is null for a built-in metric, which is declared only to cap it.
CREATE TABLE metrics (name text COLLATE "C" PRIMARY KEY, better text, per_user text, cap float8);
INSERT INTO metrics SELECT * FROM own_metrics FULL JOIN measures USING (name);
DROP TABLE own_metrics, measures;

-- Only a file sets these, or the built-in catalogue, so they are what was last applied.
INSERT INTO applied SELECT 'cases', id, '{}' FROM installed_cases
UNION ALL SELECT 'access', '', jsonb_agg(body ORDER BY position) FROM access HAVING count(*) > 0
ON CONFLICT DO NOTHING;
DROP TABLE installed_cases, access;

ALTER TABLE experiments ADD end_offsets jsonb;
UPDATE experiments SET end_offsets = marks FROM endings WHERE experiment = id;
DROP TABLE endings;

-- An erasure is a change of configuration, so it holds this row anyway.
ALTER TABLE revision ADD erased_users uuid NOT NULL DEFAULT gen_random_uuid();
CREATE OR REPLACE FUNCTION note_erased_user() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE revision SET erased_users = DEFAULT;
    RETURN NULL;
END
$$;
DROP TABLE erased_users_version;
