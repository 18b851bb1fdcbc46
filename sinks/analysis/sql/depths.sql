-- A value for each counted turn of the control and one variant, as arrays in step. A user's turns
-- with no thread are one conversation, and those of one instant go as they were stored.
WITH chosen AS (
    SELECT user_id, group_id, variant, epoch, dense_rank() OVER (ORDER BY unit) - 1 AS number
    FROM turns_by_unit own, LATERAL (
        SELECT epoch FROM contributions
        WHERE (experiment, unit, variant) = (own.experiment, own.unit, own.variant) OFFSET 0
    ) counted
    WHERE experiment = %(experiment)s AND agent = %(agent)s AND variant IN (%(control)s, %(variant)s)
        AND abs(hashtext(user_id)::float8) <= %(share)s * 2 ^ 31
)
SELECT array_agg(variant = %(variant)s) AS arm, array_agg(number) AS unit,
    array_agg(epoch) AS epoch, array_agg(conversation) AS conversation,
    array_agg(depth) AS depth, array_agg(amount) AS value
FROM chosen, LATERAL (
    SELECT dense_rank() OVER (ORDER BY began, thread_id) AS conversation, depth, amount FROM (
        SELECT thread_id, ({amount})::float8 AS amount,
            first_value(time) OVER thread AS began, row_number() OVER thread AS depth
        FROM (SELECT ctid AS place, run_id AS id FROM runs WHERE user_id = chosen.user_id) own,
            LATERAL (SELECT * FROM counted_turns WHERE run_id = id OFFSET 0) turn
        WHERE experiment = %(experiment)s AND agent = %(agent)s AND variant = chosen.variant
            AND coalesce(group_id, '') = chosen.group_id
        WINDOW thread AS (PARTITION BY thread_id ORDER BY time, place)
    ) placed
) turns
WHERE amount IS NOT NULL
