"""An agent with no framework: the `openai` client in a loop."""

import json
from collections.abc import Callable

from openai import OpenAI
from shop import STREAM, find_order

PARAMETERS = {"type": "object", "properties": {"order_id": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "find_order", "parameters": PARAMETERS}}]


def answer(messages: list, create: Callable | None = None) -> str:
    """Adds the model's and the tool's messages, until the model answers."""
    while True:
        text, calls = ask(messages, create or OpenAI().chat.completions.create)
        messages.append({"role": "assistant", "content": text, "tool_calls": calls or None})
        if not calls:
            return text
        for call in calls:
            result = find_order(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def ask(messages: list, create: Callable) -> tuple[str, list[dict]]:
    request = {"model": "gpt-4o-mini", "messages": messages, "tools": TOOLS}
    if STREAM:
        chunks = create(**request, stream=True, stream_options={"include_usage": True})
        parts = [choice.delta for chunk in chunks for choice in chunk.choices]
    else:
        parts = [create(**request).choices[0].message]
    calls = [call.model_dump() for part in parts for call in part.tool_calls or ()]
    return "".join(part.content or "" for part in parts), calls
