"""LangChain and LangGraph, through OpenInference or OpenLLMetry."""

import re

from ..values import as_mapping
from .base import Convention, Fields

_OPENINFERENCE = "openinference.instrumentation.langchain"
_OPENLLMETRY = "opentelemetry.instrumentation.langchain"
# OpenInference takes whatever has "agent" in its name for one. These are parts of an agent's loop.
_PART = re.compile(r"^Runnable|Parser$|\.(before|after)_agent$")
_GRAPHS = ("langgraph", "langchain_create_agent")
_ENTRIES = {"input": ("question", "input", "query"), "output": ("answer", "output", "response")}


def _refine(fields: Fields) -> None:
    if fields["scope"] == _OPENINFERENCE:
        _mend_role(fields)
    if fields.get("role") == "tool":
        _read_callback(fields)
    elif fields.get("role") in ("agent", "workflow"):
        _read_state(fields)


def _mend_role(fields: Fields) -> None:
    role, metadata = fields.get("role"), as_mapping(fields.get("metadata"))
    node = metadata.get("langgraph_node")
    if role == "agent" and "tool" in fields:
        fields["role"] = "tool"
    # The node of this name runs once for each model call.
    elif role == "agent" and (node == "agent" or _PART.search(fields["name"])):
        fields["role"] = "step"
    elif role is None and node is None:
        is_graph = fields["name"] == "LangGraph" or metadata.get("ls_integration") in _GRAPHS
        fields["role"] = "workflow" if is_graph else "step"


def _read_callback(fields: Fields) -> None:
    """OpenLLMetry records the callback's arguments, among which are the tool's."""
    given, returned = as_mapping(fields.get("input")), as_mapping(fields.get("output"))
    if "input_str" in given:
        fields["input"] = given.get("inputs") or given["input_str"]
    if returned.keys() == {"output", "kwargs"}:
        fields["output"] = returned["output"]


def _read_state(fields: Fields) -> None:
    """The entries that the SDK's handler reads, in a state that keeps no messages."""
    for side, names in _ENTRIES.items():
        state = as_mapping(fields.get(side))
        texts = [state[name] for name in names if isinstance(state.get(name), str)]
        if texts and not state.get("messages"):
            fields[side] = texts[0]


CONVENTION = Convention(
    refine=_refine, marks=("span_kind", "entity_kind"), scopes=(_OPENINFERENCE, _OPENLLMETRY)
)
