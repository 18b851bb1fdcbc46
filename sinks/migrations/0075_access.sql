-- A key may be held to some agents. Null stands for all, and `*` in a name for any text.
ALTER TABLE keys ADD agents text[], ADD created_by text, ADD last_used_at timestamptz;

-- The agents of the key that sent it. It counts for no others, and replaces nothing of theirs.
ALTER TABLE feedback ADD only_agents text[] NOT NULL DEFAULT '{*}', DROP CONSTRAINT feedback_pkey,
    ADD PRIMARY KEY (target, by_message, author, metric, only_agents);
ALTER TABLE outcomes ADD only_agents text[];

CREATE FUNCTION as_like(patterns text[]) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT replace(regexp_replace(pattern, '[\\%_]', '\\\&', 'g'), '*', '%')
    FROM unnest(patterns) pattern
);

CREATE FUNCTION is_among(agent text, patterns text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN patterns IS NULL OR patterns = '{*}' OR agent LIKE ANY(as_like(patterns));
