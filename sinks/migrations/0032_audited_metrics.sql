-- A guardrail that a model scores is audited too, so each audit names its metric.

ALTER TABLE audits ADD metric text COLLATE "C";
UPDATE audits SET metric = (
    SELECT body -> 'plan' ->> 'primary' FROM experiments WHERE id = audits.experiment
);
ALTER TABLE audits ALTER metric SET NOT NULL, DROP CONSTRAINT audits_experiment_user_id_key;
-- The digest keeps the key within an index row.
CREATE UNIQUE INDEX audits_by_user ON audits (experiment, user_id, md5(metric));

UPDATE audits SET holder = reviewer WHERE holder IS NULL;
