-- Drops the notes that no analysis will take. Erased users leave ended experiments too.
WITH swept AS (
    DELETE FROM changes WHERE id = ANY(ARRAY(
        SELECT id FROM changes WHERE experiment IS NOT NULL AND experiment NOT IN (
            SELECT id FROM experiments EXCEPT SELECT experiment FROM results WHERE final
        )
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING experiment, erased
)
DELETE FROM contributions WHERE ctid = ANY(ARRAY(
    SELECT own.ctid FROM swept, unnest(erased) forgotten, LATERAL (
        SELECT ctid FROM contributions
        WHERE experiment = swept.experiment AND unit = forgotten OFFSET 0
    ) own
))
