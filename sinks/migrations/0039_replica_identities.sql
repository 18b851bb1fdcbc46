-- A table in a publication refuses updates and deletes unless its rows can be told apart. These
-- have one row, or are written with every batch, where another index would cost too much.
DO $$
DECLARE keyless regclass;
BEGIN
    FOR keyless IN
        SELECT to_regclass(name) FROM unnest(ARRAY[
            'retention', 'revision', 'analysis_rest', 'notices', 'panel_earnings', 'spare_turns',
            'bucket_additions', 'left_out_sums'
        ]) name
        WHERE to_regclass(name) IS NOT NULL
            AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = to_regclass(name) AND indisprimary)
    LOOP
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', keyless);
    END LOOP;
END
$$;
