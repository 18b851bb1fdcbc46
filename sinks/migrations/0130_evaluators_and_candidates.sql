-- A check or a plug-in has one row, with its definition and the agents that it has scored.
ALTER TABLE checks RENAME body TO definition;
ALTER TABLE checks ALTER definition DROP NOT NULL,
    ADD of_conversations boolean NOT NULL DEFAULT false,
    ADD agents text[] COLLATE "C" NOT NULL DEFAULT '{}';
ALTER TABLE checks ALTER name TYPE text COLLATE "C" USING 'check.' || name;
INSERT INTO checks (name, agents) SELECT name, array_agg(agent) FROM own_evaluators GROUP BY name
ON CONFLICT (name) DO UPDATE SET agents = excluded.agents;
DROP TABLE own_evaluators;
ALTER TABLE checks RENAME TO own_evaluators;
ALTER INDEX checks_pkey RENAME TO own_evaluators_pkey;

-- As a judgment does, a candidate's score says itself what was asked, and of which model.
ALTER TABLE candidate_scores
    ADD agent text COLLATE "C", ADD evaluator text, ADD model text, ADD rubric json;
UPDATE candidate_scores SET (agent, evaluator, model, rubric) = (
    SELECT agent, evaluator, model, rubric FROM candidates WHERE id = candidate
);
ALTER TABLE candidate_scores
    ALTER agent SET NOT NULL, ALTER evaluator SET NOT NULL, ALTER model SET NOT NULL;
DROP TABLE candidates CASCADE;
