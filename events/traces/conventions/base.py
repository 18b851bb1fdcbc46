"""What a reader of one convention is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

# What is known of a span: a turn's fields by their names, and beside them
#   role               one of schemas.traces.Role
#   name, scope        the span's name, and its library's
#   events             (name, fields) of each of its events
#   metadata           free-form labels
#   input_messages, output_messages   where `input` and `output` hold something less exact
#   own_input, own_output   what the sender itself gave as such
#   is_dump            its input and output are a program's, and no person's text
#   may_pause          its turn has paused, unless a later step shows that it went on
#   tool, total_tokens, reasoning_tokens, is_sum
# and whatever a reader declares for its own use.
Fields = dict[str, Any]


@dataclass(frozen=True)
class Convention:
    # For each field, its attributes. The earlier wins, here and among the conventions.
    names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # For each field, the prefixes of the attributes that it gathers, by the rest of their keys.
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Does what no table can, to a span that has one of the fields in `marks`.
    refine: Callable[[Fields], None] | None = None
    marks: tuple[str, ...] = ()
    # If it names some libraries, only their spans are refined.
    scopes: tuple[str, ...] = ()
