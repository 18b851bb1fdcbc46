-- How long the hard limits' window last took to read: a round in which it is due takes that longer.
ALTER TABLE tallies ADD COLUMN window_seconds float8 NOT NULL DEFAULT 0;
