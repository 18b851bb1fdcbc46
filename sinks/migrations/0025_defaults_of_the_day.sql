-- Which of a variant's prompts it sets itself. The others were filled in from the defaults.
UPDATE experiments SET body = json_merged(body, json_build_object('variants', (
    SELECT json_agg(json_merged(variant, json_build_object('sets', ARRAY(
        SELECT agent FROM json_each(variant -> 'prompts') prompts (agent, prompt),
            LATERAL (SELECT body -> 'defaults' -> agent -> 'prompt' AS filler) launch
        WHERE (prompt ->> 'name', prompt ->> 'version')
                IS DISTINCT FROM (filler ->> 'name', filler ->> 'version')
            OR EXISTS (
                SELECT FROM applied, jsonb_array_elements(applied.body -> 'variants') written
                WHERE (section, name) = ('experiments', id)
                    AND written ->> 'label' = variant ->> 'label' AND written -> 'prompts' ? agent
            )
    ))) ORDER BY place)
    FROM json_array_elements(body -> 'variants') WITH ORDINALITY listed (variant, place)
)));

DROP FUNCTION json_merged;
