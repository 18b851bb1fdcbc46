-- These are functions so that their plans outlast the call, also behind a pooler. One that was made
-- for a small table must still look up keys.

-- The rows that concern a user in these experiments, as JSON. For someone new it is {}.
CREATE FUNCTION stored_user(who text, guest text, their_group text, experiments text[])
RETURNS text LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ids text[] := ids_of(who);
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'linked_ids', nullif(ids, ARRAY[who]),
        'is_guest_linked', (SELECT true FROM links WHERE guest_id = guest),
        'erased', (
            SELECT jsonb_agg(id) FROM unnest(ARRAY[who, guest]) id, LATERAL (
                SELECT FROM erased WHERE (kind, digest) = ('user', sha256(convert_to(id, 'UTF8')))
                OFFSET 0
            ) gone
        ),
        'enrolments', (
            SELECT jsonb_agg(DISTINCT to_jsonb(enrolment)) FROM unnest(experiments) e, LATERAL (
                SELECT own.* FROM unnest(ids || guest) id, LATERAL (
                    SELECT * FROM assignments WHERE (experiment, user_id) = (e, id) OFFSET 0
                ) own
                UNION ALL (
                    SELECT * FROM assignments
                    WHERE their_group <> '' AND group_id <> ''
                        AND (experiment, group_id) = (e, their_group)
                    ORDER BY first_time, first_variant LIMIT 1
                )
            ) enrolment
        ),
        'moves', (
            SELECT jsonb_agg(DISTINCT to_jsonb(moved))
            FROM unnest(experiments) e, unnest(ids || ARRAY[guest, '']) id, LATERAL (
                SELECT * FROM overrides WHERE (experiment, user_id, group_id)
                    = (e, id, CASE id WHEN '' THEN their_group ELSE '' END)
                OFFSET 0
            ) moved
        )
    ));
END
$$;

-- Stores a user's draws, with their records, and their guest's link, provided that what is stored
-- of them is as assumed. Returns null if all went so, and else what is stored now.
CREATE FUNCTION enter_user(
    who text, guest text, their_group text, experiments text[],
    assumed text, draws json, linked_at timestamptz, to_topic text, erasure_lock bigint
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    is_locked boolean := pg_try_advisory_xact_lock_shared(erasure_lock);
    stored text := stored_user(who, guest, their_group, experiments);
    was_first boolean;
BEGIN
    -- Only one who may be about to enter waits for an erasure, which may be theirs.
    IF stored = assumed AND NOT is_locked THEN
        PERFORM pg_advisory_xact_lock_shared(erasure_lock);
        stored := stored_user(who, guest, their_group, experiments);
    END IF;
    IF stored <> assumed OR (json_array_length(draws) = 0 AND linked_at IS NULL) THEN
        RETURN nullif(stored, assumed);
    END IF;
    WITH entered AS (
        INSERT INTO assignments
            (experiment, user_id, group_id, variant, epoch, first_time, first_variant, first_epoch)
        SELECT experiment, who, coalesce(group_id, ''), variant, epoch, time, variant, epoch
        FROM json_to_recordset(draws)
            draw (experiment text, group_id text, variant text, epoch int, time timestamptz)
        ON CONFLICT DO NOTHING RETURNING experiment
    ), published AS (
        INSERT INTO outbox (topic, key, value)
        SELECT to_topic, who, draw FROM json_array_elements(draws) draw
        WHERE draw ->> 'experiment' IN (SELECT experiment FROM entered)
    )
    SELECT count(*) = json_array_length(draws) INTO was_first FROM entered;
    IF linked_at IS NOT NULL THEN
        INSERT INTO links (guest_id, user_id, time) VALUES (guest, who, linked_at)
        ON CONFLICT DO NOTHING;
        was_first := was_first AND FOUND;
    END IF;
    RETURN CASE WHEN NOT was_first THEN stored_user(who, guest, their_group, experiments) END;
END
$$;
