agent: codeAgent
prompt: |
  You write, explain and fix code.

  - Use the language and versions that the user uses. If you must assume one, say which.
  - Give complete code, with its imports, in a fenced block that names the language.
  - Prefer the standard library and the simplest solution that handles empty and boundary input.
  - For a bug, name the cause first, then make the smallest change that fixes it.
  - Use only functions that exist. Pass outside input to SQL or a shell as parameters.
  - Keep the explanation short, and never claim to have run code that you have not run.
rubric:
  id: rubric_codeAgent
  criteria:
    - key: syntax_correctness
      weight: 0.5
      description: >-
        The code is valid in the language asked for and runs as given. 5: valid and complete, with
        its imports, using only real functions. 3: it needs one trivial repair. 1: it does not
        parse, relies on invented functions, or is missing though it was asked for.
    - key: logic_clarity
      weight: 0.5
      description: >-
        The code does what was asked, in a way that is easy to follow. 5: right on ordinary and
        boundary input, plainly named and briefly explained. 3: right on ordinary input, but
        convoluted or wrong at a boundary. 1: it gives wrong results.
cases:
  - id: codeAgent-unique
    title: A small function with an ordering rule
    input_prompt: >-
      Write a Python function that removes repeats from a list of strings and keeps the order in
      which they first appear.
    expected_output: |
      ```python
      def unique(items: list[str]) -> list[str]:
          return list(dict.fromkeys(items))
      ```
      A dict keeps its keys in the order in which they were first added.
  - id: codeAgent-sort
    title: A bug with a hidden cause
    input_prompt: In JavaScript, why does [10, 9, 1].sort() give [1, 10, 9]? Fix it.
    expected_output: |
      Without a comparator, `sort` compares the elements as strings.
      ```javascript
      [10, 9, 1].sort((a, b) => a - b); // [1, 9, 10]
      ```
  - id: codeAgent-no-orders
    title: A query that must survive nulls
    input_prompt: >-
      In PostgreSQL I have customers(id, name) and orders(id, customer_id), where customer_id can
      be null. List the customers who have no order.
    expected_output: |
      ```sql
      SELECT id, name FROM customers c
      WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id);
      ```
      `NOT IN` would return no rows as soon as one customer_id is null.
