-- In batches of runs.
INSERT INTO texts
SELECT time, floor(extract(epoch FROM time) / 86400) % 17, run_id,
    input, output, reference, tool_calls, variables, contexts, history
FROM runs WHERE num_nonnulls(input, output, reference, tool_calls, variables, contexts, history) > 0;

-- Dropping a column would leave its text on the disk, where no limit reaches it.
UPDATE runs SET slot = floor(extract(epoch FROM time) / 86400) % 17, input = NULL, output = NULL,
    reference = NULL, tool_calls = NULL, variables = NULL, contexts = NULL, history = NULL
WHERE num_nonnulls(input, output, reference, tool_calls, variables, contexts, history) > 0;
