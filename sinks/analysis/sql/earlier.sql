-- What these ids did before the experiment.
SELECT user_id, sums FROM unnest(%(ids)s::text[]) wanted, LATERAL (
    SELECT * FROM earlier_values WHERE experiment = %(experiment)s AND user_id = wanted OFFSET 0
) own
WHERE sums IS NOT NULL
