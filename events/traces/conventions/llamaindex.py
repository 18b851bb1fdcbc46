"""LlamaIndex through OpenInference, which makes a span of nearly every method."""

import re

from ..values import as_mapping
from .base import Convention, Fields

# Python's repr() of an event, cut short.
_PRINTED = re.compile(r"[A-Z]\w+\(\w+=")
# These are marked as a model's, and call none.
_NO_CALL = re.compile(r"\._prepare_|write_response_to_history$")


def _refine(fields: Fields) -> None:
    if fields.get("role") == "model" and _NO_CALL.search(fields["name"]):
        fields["role"] = "step"
    role, given = fields.get("role"), as_mapping(fields.get("input"))
    if role == "tool":
        returned = as_mapping(fields.get("output"))
        if "kwargs" in given:
            fields["input"] = given["kwargs"]
        if "raw_output" in returned:
            fields["output"] = returned["raw_output"]
    elif role == "model":
        if given and "input_messages" not in fields:
            fields["input"] = _prompt_in(given)
    elif _PRINTED.match(str(fields.get("output"))):
        fields["is_dump"] = role is None
    else:
        _read_engine(fields, given)


def _prompt_in(arguments: Fields) -> str | None:
    """A template's call has none: the call inside it has the messages."""
    match arguments:
        case {"args": [str(prompt), *_]}:
            return prompt
    return None


def _read_engine(fields: Fields, arguments: Fields) -> None:
    """A chat or query engine's response is dumped whole, and a streamed one is still empty."""
    if isinstance(arguments.get("message"), str):
        fields["input"] = arguments["message"]
    returned = as_mapping(fields.get("output"))
    if "source_nodes" in returned:
        fields["output"] = returned.get("response") or None


CONVENTION = Convention(
    refine=_refine, marks=("span_kind",), scopes=("openinference.instrumentation.llama_index",)
)
