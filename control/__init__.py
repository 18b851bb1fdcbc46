"""Changes to prompts, experiments and rubrics; analysis and verdicts."""
