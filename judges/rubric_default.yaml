id: rubric_default
criteria:
  - key: relevance
    weight: 0.5
    description: >-
      The output answers what was asked. 5: it covers every part of the request and little else.
      3: it covers the main part, but misses another or buries it in padding. 1: it is empty, is
      about something else, or declines a reasonable request.
  - key: accuracy
    weight: 0.5
    description: >-
      What the output states is true, and agrees with the contexts and the reference where there
      are any. 5: no false or unsupported claim. 3: the main claim holds, but a detail is wrong or
      invented. 1: the main claim is false, or contradicts the contexts.
