-- A run's text goes to tables of its own, where what repeats is stored once.
-- Their partitions are a ring, which the days take in turn. Retention empties a slot as a whole.
-- So no role ever makes a table, and no query has more partitions to plan for as the years pass.

ALTER TABLE runs ADD slot smallint;

CREATE TABLE texts (
    time timestamptz NOT NULL,
    slot smallint NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    input text,
    output text,
    reference text,
    tool_calls jsonb,
    variables jsonb,
    contexts jsonb,
    history jsonb,
    context_digests bytea[],
    history_digests bytea[],
    -- Runs come roughly in the order of their times, so this index grows at its end.
    PRIMARY KEY (time, run_id, slot)
) PARTITION BY LIST (slot);
CREATE INDEX texts_by_context ON texts USING gin (context_digests)
WITH (gin_pending_list_limit = 256) WHERE context_digests IS NOT NULL;

CREATE TABLE shared_texts (
    needed_until timestamptz NOT NULL,
    slot smallint NOT NULL,
    digest bytea NOT NULL,
    erase_with text COLLATE "C",
    items jsonb,
    parts bytea[],
    PRIMARY KEY (digest, slot)
) PARTITION BY LIST (slot);
CREATE INDEX shared_texts_by_need ON shared_texts (needed_until);
CREATE INDEX shared_texts_by_user ON shared_texts (erase_with) WHERE erase_with IS NOT NULL;

DO $$
BEGIN
    FOR slot IN 0..16 LOOP
        EXECUTE format('CREATE TABLE texts_%s PARTITION OF texts FOR VALUES IN (%1$s)', slot);
        EXECUTE format(
            'CREATE TABLE shared_texts_%s PARTITION OF shared_texts FOR VALUES IN (%1$s)', slot
        );
    END LOOP;
END
$$;

-- It has its owner's rights, like a view, since a reader of `analytics` may read no table.
CREATE FUNCTION shared_items(in_slot smallint, digests bytea[]) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET jit = off
BEGIN ATOMIC
    SELECT jsonb_agg(item.value ORDER BY named.place, part.place, item.place)
    FROM unnest(digests) WITH ORDINALITY named (digest, place),
        LATERAL (
            SELECT items, parts FROM shared_texts
            WHERE slot = in_slot AND digest = named.digest OFFSET 0
        ) found,
        unnest(coalesce(found.parts, '{NULL}')) WITH ORDINALITY part (digest, place),
        jsonb_array_elements(coalesce(found.items, (
            SELECT items FROM shared_texts WHERE slot = in_slot AND digest = part.digest
        ))) WITH ORDINALITY item (value, place);
END;
