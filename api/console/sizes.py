"""How much a page shows."""

from collections.abc import Sequence
from typing import TypeVar

# The entries of a list, and the examples beside a figure.
PAGE, FEW = 25, 3
# The reports that a trend shows.
CHARTED = 100
# The characters of a name, and of a text that leads to the whole.
NAME, EXCERPT = 30, 300

Entry = TypeVar("Entry")


def first_page(found: Sequence[Entry]) -> tuple[Sequence[Entry], Entry | None]:
    """With its last entry, if more follow that."""
    return found[:PAGE], found[PAGE - 1] if found[PAGE:] else None
