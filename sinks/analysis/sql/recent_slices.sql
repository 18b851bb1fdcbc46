-- The sums of what has arrived in the window, for the users with the lowest positions.
WITH lowest AS (
    SELECT DISTINCT position FROM slices
    WHERE series = %(series)s::uuid AND arrived_at > now() - %(window)s
    ORDER BY position LIMIT %(most)s
)
SELECT user_id, group_id, sum(total), sum(count), bool_or(is_nonzero) FROM slices
WHERE series = %(series)s::uuid AND arrived_at > now() - %(window)s
    AND position <= (SELECT max(position) FROM lowest)
GROUP BY user_id, group_id
HAVING NOT EXISTS (
    SELECT FROM overrides moved WHERE experiment = %(experiment)s AND (
        moved.user_id = slices.user_id OR (moved.user_id, moved.group_id) = ('', slices.group_id)
    ) OFFSET 0
)
