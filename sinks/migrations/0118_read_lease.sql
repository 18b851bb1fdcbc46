-- Lets a server answer from memory for a moment, and still never from before a change.

CREATE UNLOGGED TABLE read_lease (
    id boolean PRIMARY KEY DEFAULT true CHECK (id),
    version text NOT NULL DEFAULT concat(now(), ' ', pg_current_xact_id()),
    expires_at timestamptz
);

CREATE FUNCTION await_read_lease() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    expiry timestamptz;
BEGIN
    -- The row stays locked until the commit, so no server renews the lease meanwhile.
    INSERT INTO read_lease DEFAULT VALUES ON CONFLICT (id) DO UPDATE SET version = excluded.version
    WHERE read_lease.version <> excluded.version RETURNING expires_at INTO expiry;
    IF expiry > clock_timestamp() THEN
        -- The clock may have been set back.
        PERFORM pg_sleep(least(date_part('epoch', expiry - clock_timestamp()), 1));
    END IF;
    RETURN NULL;
END
$$;

CREATE CONSTRAINT TRIGGER await_read_lease AFTER UPDATE ON revision
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION await_read_lease();
CREATE CONSTRAINT TRIGGER await_read_lease AFTER INSERT OR UPDATE OR DELETE ON overrides
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION await_read_lease();
CREATE CONSTRAINT TRIGGER await_read_lease
    AFTER UPDATE OF digest, role, agents, revoked_at OR DELETE ON keys
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION await_read_lease();
