-- What each process says of itself, for `doctor` and the console.
DROP TABLE judge_processes;
CREATE TABLE processes (
    id uuid PRIMARY KEY,
    role text NOT NULL,
    -- Each has its task, its subject, such as an experiment, and the kind of error, never its text.
    stalls jsonb NOT NULL,
    -- Of a running judge: its models, and which of them are paused.
    models jsonb,
    -- A process that has died takes nothing back, so each row lapses.
    until timestamptz NOT NULL
) WITH (fillfactor = 20);
