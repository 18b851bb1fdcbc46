"""Google's Agent Development Kit: its own spans of version 1, and OpenInference's."""

from ..dumps import usage_in
from ..values import as_mapping
from .base import Convention, Fields


def _refine(fields: Fields) -> None:
    if fields["name"].startswith("agent_run ["):
        fields.setdefault("agent", fields["name"].removeprefix("agent_run [").removesuffix("]"))
    if fields["name"] == "execute_tool (merged)":
        # It repeats the tools that ran side by side.
        fields["role"] = "step"
        fields["is_dump"] = True
    elif fields.get("role") == "tool":
        # The kit wraps what a tool returns, unless that is a mapping.
        returned = as_mapping(fields.get("output"))
        if returned.keys() - {"id"} == {"name", "response"}:
            returned = fields["output"] = as_mapping(returned["response"])
        if returned.keys() == {"result"}:
            fields["output"] = returned["result"]
    elif fields["name"] == "call_llm":
        fields["role"] = "model"
        for side in ("input", "output"):
            # The dump marks a thought, which older instrumentations flatten to a text.
            if dump := as_mapping(fields.get(f"adk_{side}") or fields.get(side)):
                fields[f"{side}_messages"] = dump
        fields |= usage_in(as_mapping(fields.get("output_messages")).get("usage_metadata"))


CONVENTION = Convention(
    names={
        "adk_input": ("gcp.vertex.agent.llm_request",),
        "adk_output": ("gcp.vertex.agent.llm_response",),
        "input": ("gcp.vertex.agent.tool_call_args",),
        "output": ("gcp.vertex.agent.tool_response",),
        "thread_id": ("gcp.vertex.agent.session_id",),
    },
    refine=_refine,
    marks=("operation", "span_kind", "adk_input"),
    scopes=("gcp.vertex.agent", "openinference.instrumentation.google_adk"),
)
