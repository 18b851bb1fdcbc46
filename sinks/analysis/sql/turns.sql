-- The sums of these ids' turns, by group and by the variant served.
SELECT user_id, group_id, variant, first_time, first_tags, tag_times, {sums}
FROM unnest(%(ids)s::text[]) id, LATERAL (
    SELECT * FROM user_turns
    WHERE experiment = %(experiment)s AND user_id = id AND agent = %(agent)s OFFSET 0
) own
