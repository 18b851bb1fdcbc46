-- Roles of two releases no longer share a database, so a plan or a policy is one document again.

-- As jsonb's `||`, but it keeps the order of the keys: that of the weights decides the draw.
CREATE FUNCTION json_merged(under json, above json) RETURNS json LANGUAGE sql AS $$
    SELECT coalesce(
        json_object_agg(key, coalesce(a.value, u.value) ORDER BY u.ordinality, a.ordinality), '{}'
    )
    FROM json_each(under) WITH ORDINALITY u FULL JOIN json_each(above) WITH ORDINALITY a USING (key)
$$;

UPDATE experiments SET body = json_merged(
    (
        SELECT json_object_agg(key, value) FROM json_each(json_merged(body, additions))
        WHERE key <> 'chats'
    ),
    json_build_object(
        'plan', json_merged(body -> 'plan', additions -> 'plan'),
        'variants', (
            SELECT json_agg(json_merged(variant, json_build_object(
                -- An older role dropped a chat's messages from what it wrote back.
                'prompts', json_merged(variant -> 'prompts', (
                    SELECT json_object_agg(key, json_merged(
                        variant -> 'prompts' -> key, json_build_object('messages', value)
                    ))
                    FROM json_each(additions -> 'chats' -> (variant ->> 'label'))
                )),
                -- It told of a passed limit only in the rollback's sentence.
                'passed_limits', coalesce(variant -> 'passed_limits', to_json(ARRAY(
                    SELECT metric FROM json_object_keys(body -> 'better') metric
                    WHERE strpos(
                        variant ->> 'rollback_reason', 'five minutes its ' || metric || ' was'
                    ) > 0
                )))
            )) ORDER BY place)
            FROM json_array_elements(body -> 'variants') WITH ORDINALITY listed (variant, place)
        )
    )
);
UPDATE policies SET body = body || additions::jsonb WHERE additions IS NOT NULL;
ALTER TABLE experiments DROP additions;
ALTER TABLE policies DROP additions;

ALTER TABLE judge_processes DROP format;
ALTER TABLE dead_letters DROP format;
DROP VIEW config_revision, analysis_pause, api_keys;
DROP TRIGGER format_1_judgments ON judgments;
DROP FUNCTION note_format_1, fill_needs_model;

-- `applied` has each price too. A role of 0.1.0 reads this table before any work, so from here on
-- it does none, even if it is started before the last migration.
DROP TABLE prices;
