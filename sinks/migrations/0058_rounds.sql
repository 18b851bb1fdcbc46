-- When an experiment is due follows from its last results: their time, and how long they took.
ALTER TABLE tallies DROP rested_at;
