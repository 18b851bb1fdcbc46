# Every key of the configuration file. Apply it with: splitjudge apply examples/splitjudge.yaml
# Each section is optional. A later `apply` changes only what the file has changed since.

prompts:
  - agent: support
    name: baseline
    content: You are a support agent.
    default: true            # served outside experiments
  - agent: support
    name: terse
    content: Answer in two sentences, from the documents only.
    default_in: [staging]    # served there instead
    note: Users stop reading after two lines.   # kept with this version
  - agent: support
    name: chat
    messages:                # in place of `content`; {{name}} is a variable in either
      - {role: system, content: "You help {{customer}}, from these documents: {{documents}}"}
  - {agent: router, name: baseline, content: Pick the team that should answer., default: true}
  - {agent: router, name: strict, content: "Pick the team that should answer, or say unknown."}

rubrics:
  - id: rubric_support       # rubric_<agent>; an agent without one uses rubric_default
    criteria:                # each is scored from 1 to 5; weights are relative
      - {key: accuracy, description: Agrees with the documents., weight: 0.6}
      - {key: relevance, description: Answers the question asked., weight: 0.4}
  # For whole threads, conversation_<agent>; else conversation_default, with resolved and effort.

judging:                     # an agent without an entry is not judged
  - agent: support
    # Also conversation, faithfulness, answer_relevancy, context_precision and context_recall.
    evaluators: [rubric, context_overlap]
    sample_rate: 0.1
    idle: PT30M              # for `conversation`: a thread is judged whole after so long a silence
    model: null              # this agent's own judge; by default SPLITJUDGE_JUDGE_MODEL
    tags: {}                 # with {plan: paid}, only runs that carry this tag are sampled
    daily_tokens: 2000000    # budgets hold across all judge processes, and reset at 00:00 UTC
    daily_usd: 5
    benchmark_daily_tokens: null   # benchmarks spend apart from live runs; by default as much again
    benchmark_daily_usd: null
    target_url: null         # an endpoint of yours that answers this agent's benchmark cases

checks:                      # each is the evaluator and the metric check.<name>: 1 or 0
  - {name: no_sorry, regex: "(?i)sorry", expect: absent}   # expect: present by default
  - {name: shape, json_schema: {type: object, required: [answer]}}

prices:                      # dollars for a million tokens; these beat the built-in table
  - {model: my-finetune, input: 0.3, output: 1.2, cached: 0.15, cache_write: 0.3}
  - {model: my-voice, input: 2.5, output: 10, audio_input: 32, audio_output: 64}

metrics:                     # your own, from a turn's `metrics`, score.reported or outcome.recorded
  - {name: resolved, better: higher, per_user: mean}
  - {name: revenue, per_user: sum, cap: 500}   # `sum` and `any` count users with no value as 0

monitors:                    # judged metrics, rating, error_rate and traffic need no entry
  - {agent: support, metric: rubric, below: 3.5, window: PT1H}   # a bound on the window's mean
  - {agent: support, metric: cost_usd, above: 0.05}
  - {agent: support, metric: latency_ms}                # no bound: worse than its own past
  - {agent: router, metric: turns, enabled: false}      # its traffic may stop

experiments:
  - id: support-tone         # applying it starts it; an id is never reused
    agent: support           # whose turns are measured; optional if the prompts name one agent
    hypothesis: Short answers help as much.   # what you expect, for whoever reads the results
    primary: rubric          # the metric that decides
    unit: user               # `group` draws and compares whole groups, by `group_id`
    min_users: 100           # in each variant, before any verdict; 10 by default for groups
    min_duration: P7D        # before "ship"; ISO 8601, or seconds
    max_duration: P28D       # after this, no winner means "keep_control"
    min_lift: 0.05           # once so large a lift is ruled out, "keep_control"
    alpha: 0.05              # the chance of a false winner, however often you look
    require_audits: null     # wherever a model judges; false says that you trust the judge
    auto_rollback: null      # on measured or audited harm; true also on a model's word, false never
    auto_ship: false         # ship a variant as soon as the verdict says so
    environment: null        # production; or another name, or a list of them
    starts_at: null          # a time before which nothing counts; the launch by default
    planned_users: 20000     # the test for "ship" is tightest near this size
    adjust: true             # use each unit's earlier values, to decide sooner
    segments: [language]     # tags that are watched for harm
    shadow: null             # 20 serves everyone the control, and 20% also get unseen answers
    audience: {}             # with {plan: [pro, team]}, only users with such attributes enter
    exposure: null           # the percentage of the audience that enters; 100 by default
    ramp: []                 # or steps, such as [{exposure: 5, hold: PT1H}, {exposure: 100}]
    assignment: internal     # `external` if your own flag system assigns the users
    seed: support-tone       # of the draw; by default the id
    guardrails:
      # `margin` is how much worse than the control is tolerable. `limit` is a hard bound on the
      # last five minutes.
      - {metric: error_rate, margin: 0.01, limit: 0.2}
      - {metric: latency_ms, relative_margin: 0.25}
    variants:                # the first is the control; weights are relative, from 0 to 100
      - label: control
        weight: 50
        prompts: {support: baseline, router: baseline}
      - label: terse
        weight: 50
        prompts: {support: terse, router: strict}   # a cohort: one draw decides both agents
        params: {temperature: 0.2}                  # anything; handed to the agent as it is

# What each group of your sign-in provider may do. The section is the whole list.
# access:
#   - {group: support-team, role: admin, agents: [support, "support-*"]}
#   - {group: engineering, role: read}   # or reviewer; no `agents` means all
