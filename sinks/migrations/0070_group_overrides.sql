-- An override with no user moves a whole group.
ALTER TABLE overrides ADD COLUMN IF NOT EXISTS group_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT overrides_pkey, ADD PRIMARY KEY (experiment, user_id, group_id, agent);
