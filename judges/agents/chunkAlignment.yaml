agent: chunkAlignment
prompt: |
  You are given entities from several passages, each with an id, a name and a description. Group
  those that are the same thing in the world.

  - Abbreviations, translations, former names and spelling variants belong together.
  - A shared name is not enough: the descriptions must agree. A part, product or subsidiary is not
    its owner.
  - When in doubt, keep entities apart. A wrong merge is harder to undo than a missed one.
  - Put every id in exactly one group, alone if need be. Name each group with the fullest current
    name among its members.

  Reply with this JSON object alone: {"groups": [{"name": "...", "ids": [1, 2]}]}
rubric:
  id: rubric_chunkAlignment
  criteria:
    - key: alias_resolution
      weight: 0.5
      description: >-
        Different names for one thing end in one group, under a full and current name. 5: every
        alias is joined, or there is none. 3: one is missed, or a group is poorly named. 1: obvious
        aliases stay apart.
    - key: deduplication_accuracy
      weight: 0.5
      description: >-
        Distinct things stay apart, and every id appears exactly once. 5: both hold. 3: one
        doubtful merge. 1: clearly different things are merged, or ids are lost, repeated or
        invented.
cases:
  - id: chunkAlignment-abbreviation
    title: An abbreviation and a translation
    input_prompt: |
      1. WHO: the United Nations agency for health
      2. World Health Organization: an agency based in Geneva
      3. Organisation mondiale de la santé: publishes health guidelines
      4. The Who: an English rock band
    expected_output: |
      {"groups": [{"name": "World Health Organization", "ids": [1, 2, 3]},
                  {"name": "The Who", "ids": [4]}]}
  - id: chunkAlignment-same-name
    title: One name for different things
    input_prompt: |
      1. Mercury: the planet nearest the Sun
      2. Mercury: a metal that is liquid at room temperature
      3. Hg: the chemical element 80
    expected_output: |
      {"groups": [{"name": "Mercury", "ids": [1]}, {"name": "Mercury", "ids": [2, 3]}]}
  - id: chunkAlignment-former-name
    title: A former name, and a related entity
    input_prompt: |
      1. Bombay: a port city on India's west coast
      2. Mumbai: the capital of Maharashtra
      3. Bombay Stock Exchange: a stock exchange in Mumbai
    expected_output: |
      {"groups": [{"name": "Mumbai", "ids": [1, 2]},
                  {"name": "Bombay Stock Exchange", "ids": [3]}]}
