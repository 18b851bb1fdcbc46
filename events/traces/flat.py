"""The turn of a trace that came whole, and whose root says all but what each model call used.

It is the turn that assembly gives, several times sooner. Whatever this declines is assembled.
"""

from msgspec.structs import replace
from pydantic import TypeAdapter

from ...schemas.events import ModelUsage
from ...schemas.limits import ROWS_AT_ONCE
from ...schemas.runs import Run
from ..usage import CALL_FIELDS
from .calls import add_up, model_calls, turn_usage, usage_of
from .trace import Span, Trace, says_all

_ROLES = ("model", "embedding", "step")
# The root's own text and time stand, and a call's usage is added up.
_HARMLESS = frozenset((*CALL_FIELDS, "input", "output", "latency_ms"))
_NEEDED = (*CALL_FIELDS, "user_id", "input", "output")
_NO_USAGE = dict.fromkeys(CALL_FIELDS)
_as_calls = TypeAdapter(list[ModelUsage]).validator.validate_python


def with_its_calls(root: Run, spans: list[Span]) -> Run | None:
    said = {name: each for name in _NEEDED if (each := getattr(root, name)) is not None}
    if root.model_calls is not None or len(spans) > ROWS_AT_ONCE or not says_all(said):
        return None
    # JSON may be only a wrapping around a call's own text.
    if said["input"].startswith(("{", "[")) or said["output"].startswith(("{", "[")):
        return None
    for span in spans:
        if span.role not in _ROLES or span.flag_set or not _repeats(span, root):
            return None
    head = Span(root.span_id or "", None, "agent")
    trace = Trace(root.trace_id or "", (head, *spans))
    own = trace.below(head)
    if len(trace.tops) > 1 or not add_up(calls := model_calls(trace, own), said):
        return None
    usage = turn_usage(usage_of(said), calls, [], own)
    usage["model_calls"] = _as_calls(usage["model_calls"])
    return replace(root, **_NO_USAGE | usage)  # pyright: ignore[reportArgumentType]


def _repeats(span: Span, root: Run) -> bool:
    """It says nothing else of the turn than the root does."""
    return _HARMLESS.issuperset(span.said) or all(
        name in _HARMLESS or getattr(root, name) == each for name, each in span.said.items()
    )
