-- An override with no user moves a whole group.
ALTER TABLE overrides ADD COLUMN IF NOT EXISTS group_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT overrides_pkey, ADD PRIMARY KEY (experiment, user_id, group_id, agent);

CREATE OR REPLACE VIEW analytics.assignments AS
SELECT experiment, user_id, first_variant AS variant, first_epoch AS epoch, first_time AS time,
    EXISTS (
        SELECT FROM overrides o WHERE o.experiment = a.experiment
            AND (o.user_id, o.group_id) IN ((a.user_id, ''), ('', a.group_id))
    ) AS overridden,
    nullif(group_id, '') AS group_id
FROM assignments a;
