-- By these a process knows what it has read already, and need not read again at each change.
ALTER TABLE experiments ADD digest text GENERATED ALWAYS AS (md5(body::text)) STORED,
    ADD is_running boolean GENERATED ALWAYS AS (body ->> 'status' = 'running') STORED;
ALTER TABLE erased ADD number bigint GENERATED ALWAYS AS IDENTITY;
CREATE INDEX erased_users_in_order ON erased (number) WHERE kind = 'user';
