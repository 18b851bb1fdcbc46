-- An earlier link takes a guest from one account to another, so a panel must list both anew.
ALTER TABLE reranked_users ADD is_relinked boolean NOT NULL DEFAULT false;

CREATE FUNCTION note_relinked() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO reranked_users (experiment, user_id, is_relinked)
    SELECT panel, unnest(ARRAY[OLD.user_id, NEW.user_id]), true
    FROM experiments, unnest(ARRAY[id, id || E'\tconversations']) panel
    WHERE is_running AND EXISTS (
        SELECT FROM panel_users
        WHERE experiment = panel AND user_id IN (OLD.guest_id, OLD.user_id) OFFSET 0
    );
    RETURN NULL;
END
$$;
CREATE TRIGGER note_relinked AFTER UPDATE ON links
FOR EACH ROW WHEN (OLD.user_id <> NEW.user_id) EXECUTE FUNCTION note_relinked();
