-- It was let in past the limit, so scores under it may have been left out before.
ALTER TABLE counted_names ADD is_late boolean NOT NULL DEFAULT false;

-- Scores that a limit on names kept out of a minute's sum or a user's. Nothing is reported from here.
CREATE TABLE left_out_sums (
    -- Of that sum's key.
    digest uuid NOT NULL,
    count bigint NOT NULL,
    total float8 NOT NULL,
    residue float8 NOT NULL,
    nonzero integer NOT NULL,
    -- Each of its runs is older. Once they are purged, nothing in it can be corrected.
    until timestamptz NOT NULL,
    -- Null for a minute's.
    experiment text COLLATE "C",
    user_id text COLLATE "C"
);
CREATE INDEX left_out_sums_by_digest ON left_out_sums (digest);
CREATE INDEX left_out_sums_by_age ON left_out_sums (until);
