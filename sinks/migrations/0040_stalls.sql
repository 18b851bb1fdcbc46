-- The tasks that each process says are stalled, for `doctor`.
CREATE TABLE stalls (
    process uuid,
    task text,
    -- Such as an experiment, or empty.
    subject text,
    role text NOT NULL,
    -- The kind of error, never its text. Empty for a task that only hangs.
    cause text NOT NULL,
    -- A process that has died takes nothing back, so each row lapses.
    until timestamptz NOT NULL,
    PRIMARY KEY (process, task, subject)
);
