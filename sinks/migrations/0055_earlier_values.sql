-- What each id did in the weeks before an experiment, read once, when it is first analysed. So it
-- outlasts retention, and nothing that happens in the experiment can change it.
CREATE TABLE earlier_values (
    experiment text COLLATE "C",
    user_id text COLLATE "C",
    -- By deciding metric: the total, the count, and whether any is not 0. Null for a new user.
    sums jsonb,
    PRIMARY KEY (experiment, user_id)
);
