-- By variant and epoch, the moments of the units' values over the conversations that began before
-- a moment. A group's value is the mean of its users'.
WITH of_users AS (
    SELECT variant, unit_digest(CASE WHEN by_group THEN group_id END, account_id) AS unit,
        avg((scores -> %(metric)s)::float8) AS value
    FROM ranked_picks JOIN results USING (experiment)
    WHERE experiment = %(experiment)s AND status = 'scored' AND scores ? %(metric)s
        AND began < %(before)s AND NOT superseded
    GROUP BY 1, 2, account_id
)
SELECT variant, epoch, moments(value) FROM (
    SELECT variant, unit, avg(value) AS value FROM of_users GROUP BY 1, 2
) own, LATERAL (
    SELECT epoch FROM contributions
    WHERE (experiment, unit, variant) = (%(experiment)s, own.unit, own.variant) OFFSET 0
) counted
GROUP BY 1, 2
