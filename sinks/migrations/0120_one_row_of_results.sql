ALTER TABLE cells RENAME TO experiment_sums;
ALTER TABLE experiment_sums RENAME CONSTRAINT cells_pkey TO experiment_sums_pkey;

-- All that one round leaves for the next is in one row, which is there from the first round's start.
ALTER TABLE results
    ALTER body DROP NOT NULL, ALTER definition DROP NOT NULL, ALTER fingerprint DROP NOT NULL,
    ALTER analysed_at DROP NOT NULL, ALTER seconds DROP NOT NULL, ALTER final SET DEFAULT false,
    ADD epochs integer, ADD variants integer, ADD by_group boolean NOT NULL DEFAULT false,
    ADD standing jsonb NOT NULL DEFAULT '{}', ADD checkpoint jsonb;
INSERT INTO results (experiment, epochs, variants)
SELECT experiment, epochs, variants FROM tallies
ON CONFLICT (experiment) DO UPDATE SET (epochs, variants) = (excluded.epochs, excluded.variants);

CREATE OR REPLACE VIEW turns_by_unit AS
SELECT experiment, own.user_id, group_id, agent, variant, first_time, first_tags, tag_times,
    unit_digest(CASE WHEN by_group THEN group_id END, coalesce(links.user_id, own.user_id)) AS unit
FROM user_turns own JOIN results USING (experiment) LEFT JOIN links ON guest_id = own.user_id;
DROP TABLE tallies;

-- The changes of decisions and of alerts are records of one kind, and wait in one queue.
ALTER TABLE decisions RENAME TO announcements;
ALTER TABLE announcements RENAME experiment TO id;
ALTER TABLE announcements
    ADD topic text NOT NULL DEFAULT 'verdicts', ADD agent text COLLATE "C",
    DROP CONSTRAINT decisions_pkey, ADD PRIMARY KEY (topic, id, revision);
ALTER TABLE announcements ALTER topic DROP DEFAULT;
ALTER INDEX decisions_to_notify RENAME TO announcements_to_notify;
CREATE INDEX alerts_by_agent ON announcements (agent) WHERE topic = 'alerts';

CREATE OR REPLACE VIEW analytics.verdicts AS
SELECT id AS experiment, revision, time, body #>> '{verdict,decision}' AS decision,
    body #>> '{verdict,variant}' AS variant, body #>> '{verdict,reason}' AS reason,
    body #>> '{verdict,evidence}' AS evidence, body::jsonb AS results
FROM announcements WHERE topic = 'verdicts';
