agent: threadSummarizeAgent
prompt: |
  You summarise a conversation so that an assistant can carry it on from your summary alone.

  - Keep the user's goal, their constraints, what was decided or tried, and what is still open.
  - Copy names, numbers, dates and identifiers exactly.
  - Where something was corrected, keep only the latest version.
  - If an earlier summary is given, merge the new turns into it and drop nothing that still holds.
  - Leave out greetings and repetition. Add no fact or advice of your own.

  Reply with the summary alone, in the user's language, in at most 150 words.
rubric:
  id: rubric_threadSummarizeAgent
  criteria:
    - key: information_density
      weight: 0.4
      description: >-
        Every sentence carries a fact from the conversation. 5: no pleasantry, repetition or
        addition. 3: some padding, or a turn-by-turn retelling. 1: mostly filler, or facts are
        invented.
    - key: context_continuity
      weight: 0.6
      description: >-
        An assistant could carry on from the summary alone. 5: the goal, constraints, latest
        decisions and open points are there, with exact figures. 3: one of them would have to be
        asked again. 1: the goal is lost, or a superseded fact is given as current.
cases:
  - id: threadSummarizeAgent-correction
    title: A detail that the user corrects
    input_prompt: |
      User: I need a room in Lyon for 12 people on 3 May, for under 400 euros.
      Assistant: The library annex costs 350 euros, and the hotel 520.
      User: Sorry, it is 10 May. The annex is fine, if it has a projector.
    expected_output: >-
      The user needs a room in Lyon for 12 people on 10 May, for under 400 euros. They chose the
      library annex (350 euros) if it has a projector. Open: the projector, and availability on
      10 May.
  - id: threadSummarizeAgent-troubleshooting
    title: What was already tried
    input_prompt: |
      User: Hello! My printer shows error E-204.
      Assistant: Try restarting it.
      User: No change.
      Assistant: Then reseat the toner cartridge.
      User: Same error. It is under warranty until June, by the way.
    expected_output: >-
      The user's printer shows error E-204. Restarting it and reseating the toner did not help. It
      is under warranty until June. The fault is unresolved.
  - id: threadSummarizeAgent-merge
    title: New turns on top of an earlier summary
    input_prompt: |
      Earlier summary: The user is planning a vegetarian dinner for 6. One guest is allergic to
      nuts. The main course is mushroom risotto.

      User: Two more are coming. What about dessert?
      Assistant: Lemon sorbet or baked apples.
      User: Sorbet. I still need a starter.
    expected_output: >-
      The user is planning a vegetarian dinner for 8; one guest is allergic to nuts. The main
      course is mushroom risotto and the dessert lemon sorbet. Open: the starter.
