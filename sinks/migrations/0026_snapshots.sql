-- By these a process knows what it has read already, and need not read again at each change.
ALTER TABLE experiments ADD digest text GENERATED ALWAYS AS (md5(body::text)) STORED,
    ADD is_running boolean GENERATED ALWAYS AS (body ->> 'status' = 'running') STORED;

-- One row, which changes with the set of erased users.
CREATE TABLE erased_users_version (version uuid PRIMARY KEY DEFAULT gen_random_uuid());
INSERT INTO erased_users_version DEFAULT VALUES;
CREATE FUNCTION note_erased_user() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE erased_users_version SET version = DEFAULT;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_insert AFTER INSERT ON erased
FOR EACH ROW WHEN (NEW.kind = 'user') EXECUTE FUNCTION note_erased_user();
CREATE TRIGGER note_delete AFTER DELETE ON erased
FOR EACH ROW WHEN (OLD.kind = 'user') EXECUTE FUNCTION note_erased_user();
