-- The conversations of the control and one variant, for a share of their users, as arrays in step.
WITH chosen AS (
    SELECT DISTINCT own.user_id, coalesce(links.user_id, own.user_id) AS account
    FROM user_turns own LEFT JOIN links ON guest_id = own.user_id
    WHERE experiment = %(experiment)s AND agent = %(agent)s
        AND abs(hashtext(coalesce(links.user_id, own.user_id))::float8) <= %(share)s * 2 ^ 31
), waiting AS MATERIALIZED (
    SELECT run_id FROM open_conversations WHERE agent = %(agent)s
    UNION ALL
    SELECT run_id FROM judgments
    WHERE status = 'pending' AND agent = %(agent)s AND evaluator = %(evaluator)s AND NOT requested
    UNION ALL
    SELECT lowest_run FROM panel_users
    WHERE experiment = %(panel)s AND admitted AND waiting_since IS NOT NULL AND owed
), turns AS (
    SELECT account, thread_id, run_id, extract(epoch FROM %(now)s - time)::float8 AS age,
        extract(epoch FROM time - lag(time) OVER (PARTITION BY account, thread_id ORDER BY time))
            ::float8 AS pause,
        (
            SELECT variant = %(variant)s FROM exposures
            WHERE (run_id, experiment) = (own.run_id, %(experiment)s) AND NOT outside
                AND variant IN (%(control)s, %(variant)s)
        ) AS is_challengers
    FROM chosen, LATERAL (
        SELECT run_id, thread_id, time, agent, kind FROM runs WHERE user_id = chosen.user_id OFFSET 0
    ) own
    WHERE agent = %(agent)s AND kind IN ('chat', 'kb') AND time <= %(now)s
)
SELECT array_agg(is_challengers) AS is_challengers, array_agg(age) AS age,
    array_agg(silence) AS silence, array_agg(longest_pause) AS longest_pause,
    array_agg(is_waiting) AS is_waiting
FROM (
    SELECT bool_or(is_challengers) AS is_challengers, max(age) AS age,
        CASE WHEN thread_id IS NULL THEN 'infinity' ELSE min(age) END AS silence,
        coalesce(max(pause) FILTER (WHERE thread_id IS NOT NULL), 0) AS longest_pause,
        bool_or(run_id IN (TABLE waiting)) AS is_waiting
    FROM turns GROUP BY account, thread_id, CASE WHEN thread_id IS NULL THEN run_id END
) conversations WHERE is_challengers IS NOT NULL
