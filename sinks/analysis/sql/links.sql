-- Every link of these ids, and of the accounts that they lead to.
WITH ids AS MATERIALIZED (
    SELECT %(ids)s::text[] || ARRAY(SELECT user_id FROM links WHERE guest_id = ANY(%(ids)s::text[]))
        AS ids
)
SELECT guest_id, time, user_id FROM links WHERE guest_id = ANY((TABLE ids)::text[])
UNION
SELECT guest_id, time, user_id FROM links WHERE user_id = ANY((TABLE ids)::text[])
