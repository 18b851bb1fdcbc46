-- An edit names the version that it began from. A case that is being answered is leased, so that
-- nobody pays for it twice.
ALTER TABLE benchmark_cases ADD version integer NOT NULL DEFAULT 1,
    ADD leased_until timestamptz, ADD attempts integer NOT NULL DEFAULT 0;

-- An experiment's page says who rolled it back, ended it or restarted it.
CREATE INDEX audit_log_by_action ON audit_log (action);
