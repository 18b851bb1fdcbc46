"""Strands Agents, which follows OpenTelemetry's conventions but for one sum."""

from ...usage import COUNTS, PART_COUNTS
from .base import Convention, Fields

_SCOPE = "strands.telemetry.tracer"


def _refine(fields: Fields) -> None:
    if fields["scope"] == _SCOPE and fields.get("role") == "agent":
        # They are those of all the turns that this agent object has had.
        for name in (*COUNTS, *PART_COUNTS):
            fields.pop(name, None)


CONVENTION = Convention(refine=_refine, marks=("operation",))
