ALTER TABLE runs ADD shadow_of text COLLATE "C";
CREATE INDEX runs_by_live_turn ON runs (shadow_of) WHERE shadow_of IS NOT NULL;
