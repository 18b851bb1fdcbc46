-- A table in a publication refuses updates and deletes unless its rows can be told apart. This
-- comes straight after 0022, so that the later migrations run under a publication too.
-- Each of these has one row, or is written with every batch, where another index would cost too much.
ALTER TABLE retention REPLICA IDENTITY FULL;
ALTER TABLE revision REPLICA IDENTITY FULL;
ALTER TABLE analysis_rest REPLICA IDENTITY FULL;
ALTER TABLE notices REPLICA IDENTITY FULL;
ALTER TABLE panel_earnings REPLICA IDENTITY FULL;
ALTER TABLE spare_turns REPLICA IDENTITY FULL;
ALTER TABLE bucket_additions REPLICA IDENTITY FULL;
ALTER TABLE left_out_sums REPLICA IDENTITY FULL;
