-- The users whose epoch or variant has come to be known since the last round.
SELECT ARRAY(
    SELECT DISTINCT user_id FROM assignments WHERE experiment = %(experiment)s AND (
        first_epoch > %(known_epochs)s OR first_variant = ANY(%(new_labels)s)
        OR first_time >= (%(epoch_starts)s::timestamptz[])[%(known_epochs)s::integer + 1]
    )
)
