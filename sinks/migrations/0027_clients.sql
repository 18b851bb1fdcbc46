DROP TABLE format_1_clients;

-- The environments whose clients were served the defaults, since the experiment is not theirs.
CREATE TABLE client_environments (
    experiment text COLLATE "C",
    environment text COLLATE "C",
    PRIMARY KEY (experiment, environment)
);

DROP INDEX overrides_by_arrival;
CREATE INDEX overrides_by_arrival ON overrides (experiment, stored_at);
