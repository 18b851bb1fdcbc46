id: conversation_default
criteria:
  - key: resolved
    weight: 0.75
    description: >-
      By the end, the user has what they came for. 5: every request is met, or rightly handed on.
      3: the main one is met in part, or the user is left to finish it. 1: it is not met, or the
      agent says that it is when the tool calls show otherwise.
  - key: effort
    weight: 0.25
    description: >-
      The user spent no more effort than the task needs. A question that the agent had to ask costs
      nothing. 5: nothing was wasted. 3: the user had to repeat or correct something once. 1: they
      had to do so again and again, or gave up.
