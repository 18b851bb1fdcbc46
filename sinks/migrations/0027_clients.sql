DROP TABLE format_1_clients;

DROP INDEX overrides_by_arrival;
CREATE INDEX overrides_by_arrival ON overrides (experiment, stored_at);
