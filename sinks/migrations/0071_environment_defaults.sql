-- An environment's own default lies over that of '', which serves every other environment.
ALTER TABLE defaults ADD environment text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT defaults_pkey, ADD PRIMARY KEY (agent, environment);
