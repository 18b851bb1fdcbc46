"""CrewAI through OpenInference, whose agent span has dumps of the agent and of its task."""

from ..values import as_mapping
from .base import Convention, Fields


def _refine(fields: Fields) -> None:
    if fields.get("role") != "agent":
        return
    # A span's name is the agent's role, perhaps its task, and a method.
    fields.setdefault("agent", fields.get("node") or fields["name"].partition(".")[0])
    if "raw" in (done := as_mapping(fields.get("output"))):
        fields["output"] = done["raw"]
        if done.get("description"):
            fields["input"] = done["description"]


CONVENTION = Convention(
    names={"node": ("graph.node.id",)},
    refine=_refine,
    marks=("span_kind",),
    scopes=("openinference.instrumentation.crewai",),
)
