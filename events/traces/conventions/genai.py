"""OpenTelemetry's conventions for generative AI, old names and new."""

from ..values import as_mapping, content_of
from .base import Convention, Fields

_ROLES = {
    "invoke_agent": "agent",
    "invoke_workflow": "workflow",
    **dict.fromkeys(("chat", "text_completion", "generate_content"), "model"),
    "embeddings": "embedding",
    "execute_tool": "tool",
}
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("user", "assistant", "tool")}
_DETAIL_EVENTS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)


def usage_names(prefix: str) -> dict[str, tuple[str, ...]]:
    endings = {
        "input_tokens": "input_tokens prompt_tokens",
        "output_tokens": "output_tokens completion_tokens",
        "cached_tokens": "cache_read.input_tokens cache_read_input_tokens cache_read_tokens"
        " cached_tokens cached_input_tokens input_tokens.cached details.cache_read_tokens"
        " details.cache_read_input_tokens",
        "cache_write_tokens": "cache_creation.input_tokens cache_write.input_tokens"
        " cache_creation_input_tokens cache_write_input_tokens cache_write_tokens"
        " input_tokens.cache_write details.cache_write_tokens details.cache_creation_input_tokens",
        "audio_input_tokens": "audio.input_tokens input_audio_tokens details.input_audio_tokens"
        " details.audio_prompt_tokens",
        "audio_output_tokens": "audio.output_tokens output_audio_tokens"
        " details.output_audio_tokens details.audio_candidates_tokens",
        "reasoning_tokens": "reasoning.output_tokens reasoning_tokens output_tokens.reasoning",
        "total_tokens": "total_tokens",
    }
    return {name: tuple(prefix + end for end in ends.split()) for name, ends in endings.items()}


def _refine(fields: Fields) -> None:
    if role := _ROLES.get(str(fields.get("operation"))):
        fields["role"] = role
    if role == "workflow" and "workflow" in fields:
        fields["name"] = str(fields["workflow"])
    for name, event in fields.get("events", ()):
        told = event.get("rest", {})
        told = as_mapping(told.get("gen_ai.event.content")) or told
        if name in _DETAIL_EVENTS:
            fields |= {key: each for key, each in event.items() if key not in fields}
        elif name in _MESSAGE_EVENTS:
            message = told | {
                "role": _MESSAGE_EVENTS[name],
                "content": content_of(told.get("content")),
            }
            fields.setdefault("input_messages", []).append(message)
        elif name == "gen_ai.choice":
            reply = as_mapping(told.get("message"))
            if reply.keys().isdisjoint(("content", "tool_calls")):
                reply = told | {"content": content_of(told.get("message", told.get("content")))}
            fields.setdefault("output_messages", [reply | {"role": "assistant"}])


CONVENTION = Convention(
    names={
        "operation": ("gen_ai.operation.name",),
        "agent": ("gen_ai.agent.name",),
        "workflow": ("gen_ai.workflow.name",),
        "thread_id": ("gen_ai.conversation.id",),
        "model": ("gen_ai.response.model", "gen_ai.request.model"),
        "tool": ("gen_ai.tool.name",),
        "input": (
            "gen_ai.input.messages",
            "gen_ai.prompt",
            "gen_ai.tool.call.arguments",
            "gen_ai.retrieval.query.text",
        ),
        "output": (
            "gen_ai.output.messages",
            "gen_ai.completion",
            "gen_ai.tool.call.result",
        ),
        "contexts": ("gen_ai.retrieval.documents",),
        **usage_names("gen_ai.usage."),
    },
    groups={"prompt_variables": ("gen_ai.prompt.variable.",)},
    refine=_refine,
    marks=("operation", "events"),
)
