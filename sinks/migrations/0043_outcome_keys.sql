-- One order's id may be sent for several metrics, such as a purchase and its revenue.
ALTER TABLE outcomes DROP CONSTRAINT outcomes_pkey, ADD PRIMARY KEY (outcome_id, metric);
