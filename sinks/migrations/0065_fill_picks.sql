-- In batches of judgments.
-- SQL cannot compute a turn's priority. So each judgment gets one that leaves it counted or not, as
-- it is now, drawn evenly from all that would.
INSERT INTO picks (
    judgment_id, priority, experiment, run_id, evaluator, user_id, account_id, variant,
    status, scores, tokens, cost_usd
)
SELECT j.id, CASE
        WHEN of_fallback THEN 1
        WHEN j.run_id = lowest_run THEN lowest_priority
        WHEN superseded THEN 1
        WHEN lowest_run IS NULL OR NOT EXISTS (SELECT FROM runs WHERE run_id = j.run_id) THEN NULL
        ELSE lowest_priority + greatest(random() * (threshold - lowest_priority), 1e-15)
    END,
    j.experiment, j.run_id, evaluator, j.user_id, j.user_id, j.variant, status, scores, tokens, cost_usd
FROM judgments j
JOIN (SELECT id, body ->> 'agent' AS agent FROM experiments OFFSET 0) e
    ON (e.id, e.agent) = (j.experiment, j.agent)
LEFT JOIN panel_users u ON (u.experiment, u.user_id, u.variant) = (j.experiment, j.user_id, j.variant)
WHERE NOT requested AND j.variant IS NOT NULL;
