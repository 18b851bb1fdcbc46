# For the events of begin_events.py. Nobody was assigned by us, and no model is needed.
judging:
  - {agent: begin, evaluators: [context_overlap], sample_rate: 1}
experiments:
  - id: begin
    agent: begin
    primary: context_overlap
    assignment: external
    min_users: 50
    min_duration: 0
    variants: [{label: t5}, {label: ctrl}, {label: doha}, {label: gpt2}]
