"""Spring AI, whose spans are Micrometer's observations."""

from ..values import unquoted
from .base import Convention, Fields

_SCOPES = ("org.springframework", "io.micrometer")
_ROLES = {"tool_call": "tool", "advisor": "loop"}


def _refine(fields: Fields) -> None:
    if role := _ROLES.get(str(fields.get("spring_kind"))):
        fields["role"] = role
    if role == "tool" and "output" in fields:
        fields["output"] = unquoted(fields["output"])
    if fields.get("role") == "model" and fields["scope"].startswith(_SCOPES):
        # Its helper lists the messages' texts, without their roles and with no escapes.
        for side in ("input", "output"):
            if isinstance(text := fields.get(side), str) and text.startswith(('["', "[]")):
                fields[side] = text[2:-2].rpartition('", "')[2] or None


CONVENTION = Convention(
    names={
        "spring_kind": ("spring.ai.kind",),
        "thread_id": ("spring.ai.chat.client.conversation.id",),
        "tool": ("spring.ai.tool.definition.name",),
        "input": ("spring.ai.tool.call.arguments",),
        "output": ("spring.ai.tool.call.result",),
    },
    refine=_refine,
    marks=("spring_kind", "operation"),
)
