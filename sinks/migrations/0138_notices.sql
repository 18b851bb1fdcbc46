-- One table counts all that went wrong, by its cause.
ALTER TABLE notices ADD example text NOT NULL DEFAULT '';
INSERT INTO notices (cause, source, model, count, time, example)
SELECT cause, agent, '', count, time, example FROM omissions;
DROP TABLE omissions;
