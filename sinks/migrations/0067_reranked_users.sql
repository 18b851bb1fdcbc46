-- Users of whom other picks may count now. `scores.superseded` is what the topic was last told.
CREATE TABLE reranked_users (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    experiment text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0);

-- Under a threshold of 1 every turn counts, so an answer supersedes nothing.
CREATE FUNCTION note_answers() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO reranked_users (experiment, user_id)
    SELECT DISTINCT experiment, account_id FROM written pick
    WHERE status IN ('scored', 'not_applicable') AND (TG_OP = 'INSERT' OR NOT EXISTS (
        SELECT FROM panel_users
        WHERE (experiment, user_id, variant, group_id)
            = (pick.experiment, pick.account_id, pick.variant, pick.group_id) AND threshold = 1
        OFFSET 0
    ));
    RETURN NULL;
END
$$;
CREATE TRIGGER note_shared_answers AFTER INSERT ON picks
REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_answers();
CREATE TRIGGER note_answers AFTER UPDATE ON picks
REFERENCING NEW TABLE AS written EXECUTE FUNCTION note_answers();
