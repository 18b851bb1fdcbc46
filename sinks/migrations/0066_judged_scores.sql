-- A judge's scores leave the users' sums. Those whose judgments retention has purged stay there.
UPDATE user_scores sums
SET count = sums.count - moved.count, total = sums.total - moved.total,
    nonzero = greatest(sums.nonzero - moved.nonzero, 0)
FROM (
    SELECT experiment, user_id, agent, variant, key COLLATE "C" AS metric, count(*),
        sum(value::float8) AS total, count(*) FILTER (WHERE value::float8 <> 0) AS nonzero
    FROM judgments, jsonb_each(scores) WHERE NOT (requested OR of_fallback OR superseded)
    GROUP BY 1, 2, 3, 4, 5
) moved
WHERE (sums.experiment, sums.user_id, sums.agent, sums.variant, sums.metric)
    = (moved.experiment, moved.user_id, moved.agent, moved.variant, moved.metric);
DELETE FROM user_scores WHERE count <= 0 AND metric IN (
    SELECT DISTINCT jsonb_object_keys(scores) FROM judgments
);

DROP TRIGGER note_insert ON judgments;
DROP TRIGGER note_update ON judgments;
DROP TRIGGER note_delete ON judgments;
CREATE TRIGGER note_insert AFTER INSERT ON picks
REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();
CREATE TRIGGER note_update AFTER UPDATE ON picks
REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_changes();
CREATE TRIGGER note_delete AFTER DELETE ON picks
REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION note_deletions();

DELETE FROM judgments WHERE id IN (SELECT id FROM kept_judgments);
DROP TABLE kept_judgments;

-- The plan is kept, and may have been made when the table was empty.
CREATE FUNCTION answer_picks() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE picks SET (status, scores, tokens, cost_usd) = (j.status, j.scores, j.tokens, j.cost_usd)
    FROM written j
    WHERE picks.run_id = ANY(ARRAY(SELECT run_id FROM written))
        AND judgment_id = j.id AND picks.status <> j.status;
    RETURN NULL;
END
$$;
CREATE TRIGGER answer_picks AFTER UPDATE ON judgments
REFERENCING NEW TABLE AS written EXECUTE FUNCTION answer_picks();

-- A user's picks under their threshold count, and so does the lowest that has been answered. One
-- with nothing to judge is an answer too: otherwise those who stay longer would be likelier to have
-- a score.
CREATE VIEW ranked_picks AS
SELECT *, priority IS NOT NULL AND (priority = 1 OR NOT coalesce((
    SELECT pick.priority < threshold OR NOT EXISTS (
        SELECT FROM picks lower
        WHERE experiment = pick.experiment AND account_id = pick.account_id
            AND variant = pick.variant AND group_id = pick.group_id AND evaluator = pick.evaluator
            AND priority < pick.priority AND status IN ('scored', 'not_applicable')
        OFFSET 0
    )
    FROM panel_users
    WHERE experiment = pick.experiment AND user_id = pick.account_id AND variant = pick.variant
        AND group_id = pick.group_id AND admitted
), false)) AS superseded
FROM picks pick;

-- The judges' scores that an experiment counts, if they are in their unit's own variant.
CREATE VIEW judged_scores AS
SELECT experiment, user_id, variant, group_id, run_id, key COLLATE "C" AS metric, value::float8
FROM ranked_picks, jsonb_each(scores) WHERE NOT superseded;

-- The author of a judge's score names its experiment, where that is not the run's oldest.
CREATE OR REPLACE VIEW analytics.scores AS
SELECT s.run_id, s.time, r.time AS run_time, r.user_id, r.agent,
    coalesce(own.experiment, r.experiment) AS experiment,
    coalesce(own.variant, r.variant) AS variant,
    s.metric, s.value, s.source, s.counted, s.evaluator_version, s.reason,
    s.source = 'judge' AND s.counted AND EXISTS (
        SELECT FROM counted_turns turn JOIN panels USING (experiment, agent)
        WHERE run_id = s.run_id AND experiment = coalesce(own.experiment, r.experiment)
            AND NOT EXISTS (
                SELECT FROM judged_scores
                WHERE (run_id, experiment, metric) = (s.run_id, turn.experiment, s.metric) OFFSET 0
            )
        OFFSET 0
    ) AS superseded
FROM scores s JOIN runs r USING (run_id)
LEFT JOIN exposures own ON s.source = 'judge' AND starts_with(s.author, 'for ')
    AND (own.run_id, own.experiment) = (s.run_id, substr(s.author, 5))
WHERE r.kind <> 'eval-benchmark' AND (s.metric, s.value) <> ('rating', 0);

CREATE VIEW analytics.judged_scores AS
SELECT experiment, run_id, user_id, variant, key AS metric, value::float8, superseded
FROM ranked_picks, jsonb_each(scores);

-- `experiment` is the one whose pins it is judged with. Others that pin the same share it.
ALTER TABLE judgments DROP of_fallback, DROP superseded, DROP recounted;
DROP INDEX judgments_once, judgments_by_member, judgments_by_score;
CREATE UNIQUE INDEX judgments_once ON judgments (run_id, evaluator, coalesce(experiment, ''))
    WHERE NOT requested;
