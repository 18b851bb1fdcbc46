agent: chunkExtract
prompt: |
  You extract a knowledge graph from one passage of text.

  - List each named entity once, under its fullest name in the passage, with a type: person,
    organization, place, product, event or other.
  - List each relation that the passage states between two listed entities. Name it with a short
    verb phrase in snake_case that reads from source to target.
  - Resolve pronouns. Leave out what is denied, only rumoured, or known to you from elsewhere.

  Reply with this JSON object alone; either list may be empty:
  {"entities": [{"name": "...", "type": "..."}],
   "relations": [{"source": "...", "relation": "...", "target": "..."}]}
rubric:
  id: rubric_chunkExtract
  criteria:
    - key: entity_completeness
      weight: 0.5
      description: >-
        Every named entity of the passage is listed once, with a fitting type. 5: all of them, and
        no other. 3: a minor one is missing, repeated or mistyped. 1: a central one is missing, or
        entities are invented.
    - key: relationship_precision
      weight: 0.5
      description: >-
        Each relation is stated by the passage, points the right way and joins listed entities.
        5: all do, and the main stated ones are there. 3: one is vague or only implied. 1: one is
        reversed, invented or denied by the passage.
cases:
  - id: chunkExtract-pronoun
    title: A relation behind a pronoun
    input_prompt: Marie Curie was born in Warsaw. She later taught at the University of Paris.
    expected_output: |
      {"entities": [{"name": "Marie Curie", "type": "person"},
                    {"name": "Warsaw", "type": "place"},
                    {"name": "University of Paris", "type": "organization"}],
       "relations": [
         {"source": "Marie Curie", "relation": "born_in", "target": "Warsaw"},
         {"source": "Marie Curie", "relation": "taught_at", "target": "University of Paris"}]}
  - id: chunkExtract-denial
    title: A passive sentence and a denial
    input_prompt: >-
      Example Mills was bought by Sample Foods. Despite reports, Sample Foods has no stake in
      Demo Bakeries.
    expected_output: |
      {"entities": [{"name": "Example Mills", "type": "organization"},
                    {"name": "Sample Foods", "type": "organization"},
                    {"name": "Demo Bakeries", "type": "organization"}],
       "relations": [{"source": "Sample Foods", "relation": "bought", "target": "Example Mills"}]}
  - id: chunkExtract-nothing
    title: A passage with nothing to extract
    input_prompt: This page is intentionally left blank.
    expected_output: '{"entities": [], "relations": []}'
