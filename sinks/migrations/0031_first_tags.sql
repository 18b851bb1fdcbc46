-- A user's segment is the first value that they have, whichever of their turns brought it.

-- In Unix seconds, when each of `first_tags` came, if that was after `first_time`.
ALTER TABLE user_turns DROP first_run, ADD tag_times jsonb;

-- Of two sets of a user's tags, each tag's earlier value; at one time, the lesser.
CREATE FUNCTION earliest_tags(
    our_tags jsonb, our_times jsonb, our_first timestamptz,
    their_tags jsonb, their_times jsonb, their_first timestamptz,
    OUT tags jsonb, OUT times jsonb
) LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    SELECT jsonb_object_agg(key, value), jsonb_object_agg(key, since)
        FILTER (WHERE since > extract(epoch FROM least(our_first, their_first)))
    INTO tags, times FROM (
        SELECT DISTINCT ON (key) * FROM (
            SELECT *, coalesce((our_times -> key)::numeric, extract(epoch FROM our_first)) AS since
            FROM jsonb_each_text(our_tags)
            UNION ALL
            SELECT *, coalesce((their_times -> key)::numeric, extract(epoch FROM their_first))
            FROM jsonb_each_text(their_tags)
        ) each ORDER BY key, since, value COLLATE "C"
    ) earliest;
END
$$;
