"""LiteLLM's `otel` callback. Under a span of the caller's it makes no span of a call: it writes
on the caller's, while that is still open, and keeps the provider's request and response below."""

from ..dumps import unprinted, usage_in
from ..values import structured
from .base import Convention, Fields

_PROVIDERS = (
    "openai azure azure_ai anthropic openrouter groq mistral deepseek xai together_ai fireworks_ai"
    " hosted_vllm litellm_proxy"
)


def _refine(fields: Fields) -> None:
    if raw := fields.get("raw_call"):
        _read_raw(fields, raw)
    if "call_details" not in fields:
        return
    fields |= usage_in(fields.get("flat_metadata", {}).get("usage_object"))
    if fields["scope"] != "litellm" and fields["name"] != "litellm_request":
        fields["role"] = "workflow"
        # What it wrote last need not be the turn's last call.
        if structured(fields.get("finish")) == ["tool_calls"]:
            fields.pop("output", None)
            fields.pop("output_messages", None)


def _read_raw(fields: Fields, raw: Fields) -> None:
    if fields["name"] == "raw_gen_ai_request" and (usage := usage_in(raw.get("usage"))):
        fields |= usage | {"role": "model", "model": raw.get("model")}
        fields["input_messages"] = unprinted(raw.get("messages"))
        reply = {name: unprinted(raw[name]) for name in raw.keys() & {"choices", "role", "content"}}
        fields["output_messages"] = reply


CONVENTION = Convention(
    names={"call_details": ("hidden_params", "litellm.call_id")},
    groups={"raw_call": tuple(f"llm.{name}." for name in _PROVIDERS.split())},
    refine=_refine,
    marks=("call_details", "raw_call"),
)
