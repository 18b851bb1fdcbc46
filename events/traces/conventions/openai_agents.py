"""The OpenAI Agents SDK through OpenInference."""

from ..values import structured
from .base import Convention, Fields


def _refine(fields: Fields) -> None:
    role = fields.get("role")
    if role == "model" and "output_messages" not in fields:
        _read_response(fields)
    elif role == "tool" and fields["name"].partition(" ")[0] == "handoff":
        # The model's messages tell of the same call, by the tool's name.
        fields["role"] = "step"
    # A tool that waits for approval has a span with its arguments, and nothing came of it.
    elif role == "tool" and "input" in fields and fields.keys().isdisjoint(("output", "failure")):
        fields["may_pause"] = True


def _read_response(fields: Fields) -> None:
    """A streamed call of Chat Completions, or of LiteLLM, has only a dump of its response."""
    match structured(fields.get("output")):
        case [{"object": "response", "output": list(items)} as response]:
            fields["output_messages"] = items
            match response:
                case {"usage": {"input_tokens_details": {"cached_tokens": int(cached)}}}:
                    fields.setdefault("cached_tokens", cached)


CONVENTION = Convention(
    refine=_refine, marks=("span_kind",), scopes=("openinference.instrumentation.openai_agents",)
)
