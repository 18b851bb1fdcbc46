-- Takes the notes of whose rows have changed. Whatever commits later leaves a note of its own.
WITH taken AS (
    DELETE FROM changes WHERE experiment = %(experiment)s RETURNING users, erased
)
SELECT ARRAY(SELECT DISTINCT unnest(users) FROM taken ORDER BY 1) AS users,
    ARRAY(SELECT DISTINCT unnest(erased)::text FROM taken) AS erased
