"""DSPy through OpenInference. A module's fields hold the text, which its prompts only wrap."""

from typing import Any

from ..dumps import ANSWERS, QUESTIONS, entry_in, unprinted, usage_in
from ..values import as_mapping
from .base import Convention, Fields

# ReAct ends by calling one of these.
_ENDINGS = ("submit", "finish")
_WORKINGS = (
    *("history", "tools", "turn_budget", "trajectory", "termination_reason"),
    *("reasoning", "rationale", "next_thought", "tool_calls"),
)


def _refine(fields: Fields) -> None:
    name, _, method = fields["name"].rpartition(".")
    given, returned = as_mapping(fields.get("input")), unprinted(fields.get("output"))
    arguments = given.get("input_args", given.get("kwargs", given))
    if fields.get("role") == "tool" and name not in _ENDINGS:
        fields |= {"input": arguments, "tool": fields.get("tool", name)}
    elif fields.get("role") == "model" and isinstance(returned, dict):
        fields |= usage_in(returned.get("usage"))
    elif fields["span_kind"] == "CHAIN" and method in ("forward", "aforward"):
        fields["role"] = "module"
        fields["input"] = _text_in(arguments, QUESTIONS)
        fields["output"] = _text_in(returned, ANSWERS)
    elif fields.get("role") != "model":
        fields |= {"role": "step", "is_dump": True}


def _text_in(entries: Any, names: tuple[str, ...]) -> Any:
    if not isinstance(entries, dict):
        return entries
    said = {name: each for name, each in entries.items() if name not in _WORKINGS and each}
    return entry_in(said, names) or (next(iter(said.values())) if len(said) == 1 else said or None)


CONVENTION = Convention(
    refine=_refine, marks=("span_kind",), scopes=("openinference.instrumentation.dspy",)
)
