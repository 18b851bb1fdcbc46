-- Joins the tables that did one job.

-- Only a file sets these, so they are what was last applied. A stored judging entry keeps the
-- defaults that it was given, until its file is applied again.
INSERT INTO applied SELECT 'judging', agent, body FROM policies
ON CONFLICT (section, name) DO UPDATE SET body = excluded.body;
DROP TABLE policies, own_metrics, measures;
CREATE VIEW policies AS SELECT name AS agent, body FROM applied WHERE section = 'judging';
CREATE VIEW metrics AS
SELECT name, coalesce(body ->> 'better', 'higher') AS better, body ->> 'per_user' AS per_user,
    (body ->> 'cap')::float8 AS cap
FROM applied WHERE section = 'metrics';

-- So are these, which the file or the built-in catalogue sets.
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
