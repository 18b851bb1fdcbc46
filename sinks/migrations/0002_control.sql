-- What people configure.

-- One row. Every change locks it and raises it, so changes are serial and caches know their age.
CREATE TABLE config_revision (revision bigint NOT NULL);
INSERT INTO config_revision VALUES (1);

CREATE TABLE prompts (
    agent text COLLATE "C",
    name text COLLATE "C",
    built_in boolean NOT NULL DEFAULT false,
    deleted boolean NOT NULL DEFAULT false,
    PRIMARY KEY (agent, name)
);

CREATE TABLE prompt_versions (
    agent text COLLATE "C",
    name text COLLATE "C",
    version integer,
    content text NOT NULL,
    note text,
    author text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (agent, name, version),
    FOREIGN KEY (agent, name) REFERENCES prompts
);

-- What an agent gets outside an experiment.
CREATE TABLE defaults (
    agent text COLLATE "C" PRIMARY KEY,
    name text COLLATE "C",
    version integer,
    params jsonb NOT NULL DEFAULT '{}',
    FOREIGN KEY (agent, name, version) REFERENCES prompt_versions
);

CREATE TABLE rubrics (
    id text COLLATE "C",
    version integer,
    criteria jsonb NOT NULL,
    author text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (id, version)
);

CREATE TABLE policies (agent text COLLATE "C" PRIMARY KEY, body jsonb NOT NULL);

CREATE TABLE own_metrics (name text COLLATE "C" PRIMARY KEY, better text NOT NULL);

-- `body` is an Experiment. It is json, not jsonb, because the order of weights decides the draw.
CREATE TABLE experiments (id text COLLATE "C" PRIMARY KEY, body json NOT NULL);

-- Each entry of a configuration file as it was last applied.
CREATE TABLE applied (
    section text,
    name text,
    body jsonb NOT NULL,
    PRIMARY KEY (section, name)
);

CREATE TABLE api_keys (
    name text PRIMARY KEY,
    digest bytea NOT NULL UNIQUE,
    role text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    time timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    detail jsonb NOT NULL
);
