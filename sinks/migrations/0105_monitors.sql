CREATE TABLE watches (
    agent text COLLATE "C" PRIMARY KEY,
    fingerprint numeric,
    changed_at timestamptz NOT NULL DEFAULT now(),
    looked_at timestamptz NOT NULL DEFAULT 'epoch',
    silences jsonb NOT NULL DEFAULT '{}',
    means jsonb NOT NULL DEFAULT '{}'
) WITH (fillfactor = 50);

CREATE TABLE past_days (
    agent text COLLATE "C" NOT NULL,
    day bigint NOT NULL,
    read_at timestamptz NOT NULL DEFAULT now(),
    counts jsonb NOT NULL,
    hours json NOT NULL,
    PRIMARY KEY (agent, day)
);

CREATE TABLE sightings (
    agent text COLLATE "C" NOT NULL,
    field text NOT NULL,
    digest uuid NOT NULL,
    name text NOT NULL,
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    user_id text COLLATE "C",
    PRIMARY KEY (agent, field, digest)
) WITH (fillfactor = 50);

CREATE INDEX audit_log_by_time ON audit_log (time);
