-- The `access` section of the configuration file.
CREATE TABLE access (
    position integer PRIMARY KEY,
    body jsonb NOT NULL
);

-- A person's groups, as their provider gave them at sign-in. `key_name` is then the person's name.
ALTER TABLE sessions ADD groups text[];
