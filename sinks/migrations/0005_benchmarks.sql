-- Stored benchmark cases, and the reports that builds publish.

CREATE TABLE benchmark_cases (
    id text COLLATE "C" PRIMARY KEY,
    agent text COLLATE "C" NOT NULL,
    title text NOT NULL,
    input_prompt text NOT NULL,
    expected_output text,
    contexts jsonb,
    -- Set where the case was a live run, so that erasing its user removes it.
    source_run_id text COLLATE "C",
    source_user_id text COLLATE "C",
    last_run_id text COLLATE "C",
    position bigint GENERATED ALWAYS AS IDENTITY
);
CREATE INDEX benchmark_cases_by_agent ON benchmark_cases (agent, position);

-- Every built-in case that was ever installed, so that a deleted one stays deleted.
CREATE TABLE installed_cases (id text COLLATE "C" PRIMARY KEY);

-- `body` is a ReportSummary. It is json, not jsonb, to keep the order of its metrics.
CREATE TABLE reports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    agent text COLLATE "C" NOT NULL,
    body json NOT NULL
);
CREATE INDEX reports_by_agent ON reports (agent, id);
