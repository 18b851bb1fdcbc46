-- Which of these users, and which whole groups, an admin has moved. They count in no verdict.
SELECT DISTINCT user_id, group_id FROM overrides
WHERE experiment = %(experiment)s AND user_id = ANY(%(ids)s::text[] || ''::text)
