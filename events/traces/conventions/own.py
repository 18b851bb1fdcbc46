"""splitjudge's own attributes, which beat all others."""

from ....schemas.events import TurnCompleted
from ..values import structured
from .base import Convention, Fields

_FIELDS = sorted(TurnCompleted.model_fields.keys() - {"type", "trace_id", "span_id"})
_MAPS = ("tags", "metrics", "variables", "experiments")
_STRUCTURES = (*_MAPS, "history", "tool_calls", "model_calls")
_GROUPS = {f"own_{name}": name for name in _MAPS}
# These are taken at their word, though they may look like a dump.
_TEXTS = {"own_input": "input", "own_output": "output"}


def _refine(fields: Fields) -> None:
    for name in fields.keys() & _STRUCTURES:
        fields[name] = structured(fields[name])
    for side in fields.keys() & _TEXTS:
        fields[_TEXTS[side]] = fields[side]
    for group in fields.keys() & _GROUPS:
        fields.setdefault(_GROUPS[group], fields[group])


CONVENTION = Convention(
    names={
        f"own_{name}" if name in _TEXTS.values() else name: (f"splitjudge.{name}",)
        for name in _FIELDS
    },
    groups={group: (f"splitjudge.{name}.",) for group, name in _GROUPS.items()},
    refine=_refine,
    marks=(*_STRUCTURES, *_GROUPS, *_TEXTS),
)
