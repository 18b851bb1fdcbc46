-- An outcome is noted by its metric, and a link by nothing. This notes their users in each
-- experiment that they may concern.
WITH taken AS (DELETE FROM changes WHERE experiment IS NULL RETURNING metric, users)
INSERT INTO changes (experiment, size, users)
SELECT id, count(*), array_agg(user_id) FROM (
    SELECT id, body FROM experiments
    WHERE NOT EXISTS (SELECT FROM results WHERE experiment = id AND final) OFFSET 0
) live, taken, unnest(users) user_id
WHERE metric IS NULL OR coalesce(body -> 'better' -> metric, body -> 'measures' -> metric) IS NOT NULL
GROUP BY id
