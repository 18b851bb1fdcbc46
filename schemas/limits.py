"""Sizes and waits that many parts need, each chosen once."""

from collections.abc import Sequence

OLDEST_POSTGRES = 15

# How long another service may take to answer.
ANSWER_SECONDS = 10

# One step of a long job, so that no statement or transaction grows with the data.
ROWS_AT_ONCE = 5000
# The same for rows that hold users' text, which may be a megabyte each.
TEXTS_AT_ONCE = 100

# The most entries that a list gives in one answer.
MAX_PAGE = 1000

# How much of a long text is quoted in a report or an error.
EXCERPT_CHARACTERS = 1000
# How many things a message names.
MOST_NAMED = 10


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + " and more" * (len(names) > MOST_NAMED)
