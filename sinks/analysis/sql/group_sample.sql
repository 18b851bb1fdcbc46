-- The variants of the first users of some groups. It walks the index from one group to the next.
WITH RECURSIVE groups (id) AS (
    SELECT min(group_id) FROM assignments WHERE experiment = %(experiment)s AND group_id <> ''
    UNION ALL
    SELECT (
        SELECT min(group_id) FROM assignments
        WHERE experiment = %(experiment)s AND group_id <> '' AND group_id > id
    ) FROM groups WHERE id IS NOT NULL
)
SELECT ARRAY(
    SELECT first_variant FROM assignments
    WHERE experiment = %(experiment)s AND group_id <> '' AND group_id = id
    ORDER BY first_time LIMIT 20
) AS variants
FROM groups WHERE id IS NOT NULL LIMIT 2000
