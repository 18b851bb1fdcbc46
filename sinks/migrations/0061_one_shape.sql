-- Brings what the first release stored to today's shape.

DROP TABLE analysis_rest;

-- It told what a verdict rests on only in its sentence. The text is edited, to keep its keys' order.
CREATE FUNCTION with_evidence(body json) RETURNS json LANGUAGE sql AS $$
    SELECT regexp_replace(body::text, '"verdict": ?\{', '\&"evidence":"' || CASE
        WHEN body ->> 'primary' !~ '^(context_precision|context_recall|faithfulness|answer_relevancy|rubric(\..*)?)$' THEN 'measured'
        WHEN body -> 'verdict' ->> 'reason' LIKE '%as corrected by audits%' THEN 'audited'
        ELSE 'judge'
    END || '",')::json
$$;
UPDATE results SET body = with_evidence(body) WHERE body -> 'verdict' -> 'evidence' IS NULL;
UPDATE decisions SET body = with_evidence(body) WHERE body -> 'verdict' -> 'evidence' IS NULL;
DROP FUNCTION with_evidence;

-- It took any time for a report, also one that is past the year 9999 in UTC and cannot be shown.
UPDATE reports
SET body = regexp_replace(body::text, '"time": ?"9[^"]*"', '"time":"9000-01-01T00:00:00Z"')::json
WHERE body::text ~ '"time": ?"9';
