ALTER TABLE offsets RENAME log TO topic_id;
