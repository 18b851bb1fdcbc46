"""Strands Agents, which follows OpenTelemetry's conventions but for its agent span."""

from ...usage import COUNTS, PART_COUNTS
from .base import Convention, Fields


def _refine(fields: Fields) -> None:
    if fields.get("role") == "agent":
        # They are those of all the turns that this agent object has had.
        for name in (*COUNTS, *PART_COUNTS):
            fields.pop(name, None)
        match fields.get("output_messages"):
            case [{"content": str(printed)} as reply]:
                reply["content"] = printed.removesuffix("\n")


CONVENTION = Convention(refine=_refine, marks=("operation",), scopes=("strands.telemetry.tracer",))
