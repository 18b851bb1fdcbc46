-- A contribution is a unit's: a user with all their ids, or a group.
ALTER TABLE contributions RENAME member TO unit;
ALTER TABLE cells RENAME users TO units;

-- A group's, if one is given. The tab keeps it apart from a user of the same name.
CREATE FUNCTION unit_digest(group_id text, user_id text) RETURNS uuid IMMUTABLE LANGUAGE sql
RETURN md5(coalesce(E'\t' || nullif(group_id, ''), user_id))::uuid;

CREATE FUNCTION is_in_environments(environment text, spellings text[]) RETURNS boolean
IMMUTABLE LANGUAGE sql
RETURN coalesce(lower(coalesce(environment, '') COLLATE "C") = ANY(spellings), true);

-- The unit that each row of user_turns belongs to, as its experiment was last analysed.
CREATE VIEW turns_by_unit AS
SELECT experiment, own.user_id, group_id, agent, variant, first_time, first_tags, tag_times,
    unit_digest(CASE WHEN by_group THEN group_id END, coalesce(links.user_id, own.user_id)) AS unit
FROM user_turns own JOIN tallies USING (experiment) LEFT JOIN links ON guest_id = own.user_id;
