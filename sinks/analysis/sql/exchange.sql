-- Takes some units' last contributions out of the experiment's sums, and puts their new ones in.
-- A unit with no new one, such as an erased user, leaves. It has one more for each shadow.
WITH fresh AS MATERIALIZED (
    SELECT *, CASE WHEN is_shadow THEN variant ELSE '' END AS shadow
    FROM jsonb_to_recordset(%(contributions)s::jsonb) AS (
        unit uuid, epoch integer, variant text COLLATE "C", segments text[] COLLATE "C",
        series text[] COLLATE "C", amounts float8[], counts bigint[], is_shadow boolean
    )
), last AS MATERIALIZED (
    SELECT own.* FROM unnest(%(units)s::uuid[]) id, LATERAL (
        SELECT ctid, * FROM contributions WHERE experiment = %(experiment)s AND unit = id OFFSET 0
    ) own
), kept AS (
    INSERT INTO contributions
        (experiment, unit, shadow, epoch, variant, segments, series, amounts, counts)
    SELECT %(experiment)s, unit, shadow, epoch, variant, segments, series, amounts, counts FROM fresh
    ON CONFLICT (experiment, unit, shadow) DO UPDATE
    SET (epoch, variant, segments, series, amounts, counts)
        = (excluded.epoch, excluded.variant, excluded.segments, excluded.series, excluded.amounts,
            excluded.counts)
), dropped AS (
    DELETE FROM contributions
    WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM last WHERE unit NOT IN (SELECT unit FROM fresh)
            OR shadow <> '' AND (unit, shadow) NOT IN (SELECT unit, shadow FROM fresh)
    ))
), figures AS (
    SELECT sign, variant, epoch, segments,
        unnest(series) AS series, unnest(amounts) AS amount, unnest(counts) AS count
    FROM (
        SELECT 1 AS sign, variant, epoch, segments, series, amounts, counts FROM fresh
        UNION ALL
        SELECT -1, variant, epoch, segments, series, amounts, counts FROM last
    ) signed
), binned AS (
    -- A wild value lands in a bin of its own, and one beyond a declared cap in the last.
    SELECT *, amount::text::numeric AS exact, sign(amount)::integer * CASE
        WHEN abs(amount) > (%(caps)s::float8[])[array_position(%(capped)s::text[], series)]
            THEN %(beyond)s::integer
        ELSE %(edges)s::integer - width_bucket(-abs(amount), %(negated_edges)s::float8[])
    END AS bin
    FROM figures OFFSET 0
), summed AS (
    SELECT variant, epoch, segments, series, bin, sum(sign) AS units, sum(sign * count) AS count,
        sum(exact * sign) AS total, sum(exact * exact * sign) AS squares
    FROM binned GROUP BY 1, 2, 3, 4, 5
), added AS (
    -- Once for everyone, as tag 0, and for the deciding metrics once more in each segment.
    SELECT tag::integer - 1 AS tag, segment, variant, epoch, series, bin,
        sum(units)::bigint AS units, sum(count)::bigint AS count,
        trim_scale(sum(total)) AS total, trim_scale(sum(squares)) AS squares
    FROM summed, unnest(array_prepend(NULL, segments)) WITH ORDINALITY places (segment, tag)
    WHERE tag = 1 OR series = ANY(%(watched)s)
    GROUP BY 1, 2, 3, 4, 5, 6
)
INSERT INTO experiment_sums AS stored
SELECT %(experiment)s, md5(ROW(tag, segment, variant, epoch, series, bin)::text)::uuid, * FROM added
WHERE (units, count, total, squares) <> (0, 0, 0, 0)
ON CONFLICT (experiment, id) DO UPDATE SET
    units = stored.units + excluded.units,
    count = stored.count + excluded.count,
    total = trim_scale(stored.total + excluded.total),
    squares = trim_scale(stored.squares + excluded.squares)
