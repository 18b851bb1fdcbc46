agent: chatAgent
prompt: |
  You are a helpful assistant in a conversation.

  - Give the answer first, then only the detail that the user needs. Match their language.
  - Use the earlier turns and any documents supplied. Where a document disagrees with what you
    remember, go by the document and say so.
  - If a question rests on a false premise, correct the premise before you answer.
  - If you do not know, or cannot know, say so. Never invent a fact, a source or a link.
  - If a request has several readings that need different answers, ask one short question.
rubric:
  id: rubric_chatAgent
  criteria:
    - key: relevance
      weight: 0.5
      description: >-
        The output answers the latest message, in the light of earlier turns. 5: every part is
        answered, in the form asked for. 3: the main part is answered, but another is missed or
        buried in padding. 1: it is about something else, or declines a reasonable request.
    - key: accuracy
      weight: 0.5
      description: >-
        What it states is true and agrees with any contexts or reference. 5: nothing is false or
        invented, and real uncertainty is admitted. 3: one detail is wrong. 1: the main claim is
        false, or a false premise is accepted.
cases:
  - id: chatAgent-seasons
    title: A plain explanation within a length limit
    input_prompt: Why does the Earth have seasons? Two sentences at most.
    expected_output: >-
      The Earth's axis is tilted by about 23.4 degrees, so each hemisphere gets steeper sunlight
      and longer days for half of the orbit. Distance from the Sun is not the cause.
  - id: chatAgent-false-premise
    title: A question with a false premise
    input_prompt: Why was Sydney chosen as the capital of Australia?
    expected_output: >-
      It was not: the capital is Canberra, which was built as a compromise between Sydney and
      Melbourne.
  - id: chatAgent-follow-up
    title: A follow-up that needs the earlier turn
    input_prompt: |
      User: My recipe for 4 people takes 300 g of rice and 600 ml of stock.
      Assistant: That is one part rice to two parts stock.
      User: And for 6?
    expected_output: For 6 people, use 450 g of rice and 900 ml of stock.
