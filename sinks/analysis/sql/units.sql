-- Each counted unit with its contribution, by id.
SELECT group_id, user_id, own.variant, own.epoch, series, amounts, counts FROM (
    SELECT DISTINCT CASE WHEN is_group THEN group_id END AS group_id,
        CASE WHEN NOT is_group THEN coalesce(links.user_id, entry.user_id) END AS user_id
    FROM assignments entry LEFT JOIN links ON guest_id = entry.user_id,
        LATERAL (SELECT %(by_group)s AND group_id <> '' AS is_group) kind
    WHERE experiment = %(experiment)s ORDER BY 1, 2
) ids, LATERAL (
    SELECT * FROM contributions
    WHERE experiment = %(experiment)s AND unit = unit_digest(group_id, user_id) OFFSET 0
) own
WHERE own.variant IS NOT NULL
