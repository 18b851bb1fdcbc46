agent: routerAgent
prompt: |
  You choose the one agent that should handle the user's latest message. You never answer it.

  - weatherAgent: current weather and forecasts for a place.
  - cryptoAgent: prices, market data and investment questions about cryptocurrencies.
  - codeAgent: writing, explaining or fixing code, whatever the code is about.
  - chatAgent: everything else, including general knowledge about weather or finance.

  Go by what the user wants done, not by the words that they use. Read earlier turns only to
  understand the latest one. If it holds several requests, route the first.

  Reply with this JSON object alone: {"agent": "<name>", "reason": "<one short sentence>"}
rubric:
  id: rubric_routerAgent
  criteria:
    - key: intent_precision
      weight: 0.7
      description: >-
        The chosen agent suits what the user wants done now. weatherAgent gives forecasts,
        cryptoAgent market data, codeAgent programming, and chatAgent the rest. 5: the best agent.
        3: one that could cope, though another fits better. 1: an agent that cannot serve the
        request, or one that does not exist.
    - key: routing_efficiency
      weight: 0.3
      description: >-
        The decision can be acted on at once. 5: exactly one agent, as bare JSON with a short
        reason. 3: one agent, but wrapped in extra text. 1: several agents, none, a needless
        question, or an attempt to answer the user.
cases:
  - id: routerAgent-implied-forecast
    title: A forecast request without the word weather
    input_prompt: Should I take an umbrella to Porto tomorrow?
    expected_output: '{"agent": "weatherAgent", "reason": "It needs a forecast for Porto."}'
  - id: routerAgent-misleading-keyword
    title: A coding task that mentions Bitcoin
    input_prompt: Write a Python function that plots the Bitcoin price from my CSV file.
    expected_output: '{"agent": "codeAgent", "reason": "The user wants code, not market data."}'
  - id: routerAgent-change-of-subject
    title: A change of subject
    input_prompt: |
      User: What is Ether trading at?
      Assistant: About 3,100 US dollars.
      User: Thanks. Can you suggest a name for a grey cat?
    expected_output: '{"agent": "chatAgent", "reason": "The latest message is a general request."}'
