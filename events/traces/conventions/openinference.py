"""OpenInference, which instruments the OpenAI Agents SDK, LlamaIndex, LangChain and others."""

from typing import Any

from ..values import numbered, unquoted
from .base import Convention, Fields

_ROLES = {"AGENT": "agent", "LLM": "model", "EMBEDDING": "embedding", "TOOL": "tool"}
_SIDES = [
    (side, f"flat_{side}", f"{side}_messages", f"{side}_type") for side in ("input", "output")
]


def _refine(fields: Fields) -> None:
    role = _ROLES.get(str(fields.get("span_kind")))
    if role == "agent" or (role and "role" not in fields):
        fields["role"] = role
    if "documents" in fields:
        texts = [each.get("document.content") for each in numbered(fields["documents"])]
        fields.setdefault("contexts", texts)
    for side, flat, messages, media_type in _SIDES:
        if flat in fields:
            fields[messages] = [_message(each) for each in numbered(fields[flat])]
        if media_type in fields and side in fields and fields[media_type] == "application/json":
            fields[side] = unquoted(fields[side])


def _message(flat: dict[str, Any]) -> dict[str, Any]:
    parts = [
        {"type": each.get("message_content.type"), "text": each["message_content.text"]}
        for each in numbered(flat, "message.contents.")
        if "message_content.text" in each
    ]
    calls = [
        {
            "id": each.get("tool_call.id"),
            "name": each.get("tool_call.function.name"),
            "arguments": each.get("tool_call.function.arguments"),
        }
        for each in numbered(flat, "message.tool_calls.")
    ]
    return {
        # An item such as a model's reasoning has no role, and is neither question nor answer.
        "role": flat.get("message.role", "system"),
        "content": flat.get("message.content") or parts,
        "tool_calls": calls,
        "tool_call_id": flat.get("message.tool_call_id"),
    }


CONVENTION = Convention(
    names={
        "span_kind": ("openinference.span.kind",),
        "agent": ("agent.name",),
        "model": ("llm.model_name", "embedding.model_name"),
        "tool": ("tool.name",),
        "input": ("input.value",),
        "output": ("output.value",),
        "input_type": ("input.mime_type",),
        "output_type": ("output.mime_type",),
        "input_tokens": ("llm.token_count.prompt",),
        "output_tokens": ("llm.token_count.completion",),
        "cached_tokens": ("llm.token_count.prompt_details.cache_read",),
        "cache_write_tokens": ("llm.token_count.prompt_details.cache_write",),
        "audio_input_tokens": ("llm.token_count.prompt_details.audio",),
        "audio_output_tokens": ("llm.token_count.completion_details.audio",),
        "reasoning_tokens": ("llm.token_count.completion_details.reasoning",),
        "total_tokens": ("llm.token_count.total",),
        "cost_usd": ("llm.cost.total",),
        "template_variables": ("llm.prompt_template.variables",),
    },
    groups={
        "documents": ("retrieval.documents.",),
        "flat_input": ("llm.input_messages.",),
        "flat_output": ("llm.output_messages.",),
    },
    refine=_refine,
    marks=("span_kind", "documents", "flat_input", "flat_output"),
)
