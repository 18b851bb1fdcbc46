-- Most users have one id, no group and no move. For such a one this stores the draws that are new,
-- with their records, and returns all their assignments. For any other it returns null.
CREATE FUNCTION enter_plain_user(
    who text, experiments text[], draws json, to_topic text, erasure_lock bigint
) RETURNS json LANGUAGE plpgsql
-- Its plans outlast the call, and one made for a small table must still look up keys.
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock);
    IF EXISTS (SELECT FROM links WHERE guest_id = who)
        OR EXISTS (SELECT FROM links WHERE user_id = who)
        OR EXISTS (SELECT FROM erased WHERE kind = 'user' AND digest = sha256(convert_to(who, 'UTF8')))
        OR EXISTS (
            SELECT FROM unnest(experiments) e, LATERAL (
                SELECT FROM overrides WHERE (experiment, user_id) = (e, who) UNION ALL
                SELECT FROM assignments WHERE (experiment, user_id) = (e, who) AND group_id <> ''
                OFFSET 0
            ) others
        )
    THEN
        RETURN NULL;
    END IF;
    WITH stored AS (
        INSERT INTO assignments
            (experiment, user_id, variant, epoch, first_time, first_variant, first_epoch)
        SELECT experiment, who, variant, epoch, time, variant, epoch FROM json_to_recordset(draws)
            draw (experiment text, variant text, epoch int, time timestamptz)
        ON CONFLICT DO NOTHING RETURNING experiment
    )
    INSERT INTO outbox (topic, key, value)
    SELECT to_topic, who, draw FROM json_array_elements(draws) draw
    WHERE draw ->> 'experiment' IN (SELECT experiment FROM stored);
    RETURN (
        SELECT coalesce(json_object_agg(e, own), '{}') FROM unnest(experiments) e, LATERAL (
            SELECT variant, epoch, first_time FROM assignments
            WHERE (experiment, user_id, group_id) = (e, who, '') OFFSET 0
        ) own
    );
END
$$;
