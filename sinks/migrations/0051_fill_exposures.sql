-- In batches of runs.
INSERT INTO exposures
SELECT time, epoch, outside, run_id, experiment, variant FROM runs WHERE experiment IS NOT NULL;
