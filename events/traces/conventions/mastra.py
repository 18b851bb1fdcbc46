"""Mastra, whose exporter follows OpenTelemetry's conventions but for an agent's text and labels."""

from ..values import as_mapping
from .base import Convention, Fields


def _refine(fields: Fields) -> None:
    if metadata := fields.get("mastra_metadata"):
        fields["flat_metadata"] = metadata
        # Its memory calls the user a resource.
        if metadata.keys().isdisjoint(("user_id", "userId")) and "resourceId" in metadata:
            metadata["user_id"] = metadata["resourceId"]
    if result := as_mapping(fields.get("mastra_result")):
        fields.setdefault("output", result.get("object") or result.get("text") or None)


CONVENTION = Convention(
    names={"input": ("mastra.agent_run.input",), "mastra_result": ("mastra.agent_run.output",)},
    groups={"mastra_metadata": ("mastra.metadata.",)},
    refine=_refine,
    marks=("mastra_metadata", "mastra_result"),
)
