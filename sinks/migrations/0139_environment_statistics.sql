-- Without these, Postgres takes one run in 200 to be of production. It then sorts all the older
-- runs for each page of an export, where an index has them in order.
CREATE STATISTICS runs_environments ON environment_key(environment) FROM runs;
ANALYZE runs;
