"""A turn's question, answer, history and tool calls, from messages in any common shape."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..encoder import MOST_PARTS_KEPT
from .dumps import entry_in, is_dump, unprinted
from .values import as_text, is_plain, structured

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("system", "developer", "thinking", "reasoning"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_TEXTS = ("text", "input_text", "output_text")
_CALLS = ("tool_call", "tool-call", "tool_use", "function_call")
_RESULTS = ("tool_call_response", "tool-result", "tool_result", "function_call_output")
_APPROVALS = ("tool_approval_request", "tool-approval-request", "mcp_approval_request")
# Bedrock's and Gemini's parts are named by a key.
_KEYED_PARTS = {
    **dict.fromkeys(("toolUse", "function_call", "functionCall"), "tool_use"),
    **dict.fromkeys(("toolResult", "function_response", "functionResponse"), "tool_result"),
}
_THINKING = re.compile(r"\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>\s*|\Z)", re.DOTALL)


@dataclass
class _Message:
    role: str
    text: str = ""
    calls: list[dict[str, Any]] = field(default_factory=list)
    results: list[dict[str, Any]] = field(default_factory=list)
    asks_approval: bool = False


def best_of(listed: Any, value: Any, entries: tuple[str, ...]) -> Any:
    """A span's list of messages, or else its value; of a dump, only the messages or the entry."""
    if listed is not None:
        # A flattened list leaves out what it has no names for, such as a transcript.
        is_blank = not any(each.text or each.calls for each in _messages_in(listed))
        if not (is_blank and _messages_in(value)):
            return listed if _messages_in(listed) or not is_dump(listed) else None
    if value is None or not is_dump(value):
        return value
    return parsed if _messages_in(parsed := unprinted(value)) else entry_in(parsed, entries)


def conversation(given: Any, returned: Any, takes_json: bool) -> dict[str, Any]:
    """What a span's input and output say of its turn. What holds no messages is taken whole, but
    a JSON input only if `takes_json`: it is often a dump of a function's arguments."""
    if is_plain(given) and is_plain(returned):
        return {"input": given, "output": _without_thinking(returned)}
    asked, answered = _messages_in(given), _messages_in(returned)
    fields: dict[str, Any] = {}
    if not asked and given is not None and (takes_json or isinstance(structured(given), str)):
        fields["input"] = as_text(given)
    if not answered and returned is not None:
        fields["output"] = _without_thinking(as_text(returned))
    if not (asked or answered):
        return fields

    if (at := _last_question(asked)) >= 0:
        earlier = [each for each in asked[:at] if each.text and each.role in ("user", "assistant")]
        fields["input"] = asked[at].text
        fields["history"] = [
            {"role": each.role, "content": each.text} for each in earlier[-MOST_PARTS_KEPT:]
        ] or None
    # An output may be the whole conversation, with earlier answers.
    new = answered[_last_question(answered) + 1 :]
    if replies := [each for each in new if each.role == "assistant"]:
        fields["output"] = as_text(replies[-1].text) or None
    if any(each.asks_approval for each in new):
        fields["status"] = "interrupted"
    whole = asked + answered
    fields["tool_calls"] = _tool_calls(whole[_last_question(whole) + 1 :]) or None
    return fields


def _without_thinking(text: str) -> str:
    """Open models, and some of Bedrock's, write theirs before the answer."""
    return text[thought.end() :] if (thought := _THINKING.match(text)) else text


def tool_result(returned: Any) -> Any:
    """LangChain's tools return a message around their result."""
    value = structured(returned)
    inner = _first(value, "kwargs", "data") if isinstance(value, dict) else None
    if isinstance(inner, dict) and inner.get("type") == "tool" and "tool_call_id" in inner:
        return structured(inner.get("content"))
    return value


def _last_question(messages: list[_Message]) -> int:
    # Some APIs hand a tool's result back as the user's message.
    questions = (
        at
        for at, each in enumerate(messages)
        if each.role == "user" and (each.text or not each.results)
    )
    return max(questions, default=-1)


def _tool_calls(messages: list[_Message]) -> list[dict[str, Any]]:
    results: dict[str, list[Any]] = {}
    for result in (result for each in messages for result in each.results):
        found = _first(result, "response", "result", "output", "content")
        match found:
            case [{"text": str(text)}]:
                found = text
        if isinstance(found, dict) and found.keys() == {"type", "value"}:
            found = found["value"]
        results.setdefault(_call_id(result), []).append(found)
    calls = []
    for call in (call for each in messages for call in each.calls):
        named = call["function"] if isinstance(call.get("function"), dict) else call
        own = results.get(_call_id(call))
        calls.append(
            {
                "name": _first(named, "name", "toolName") or "tool",
                "arguments": structured(_first(named, "arguments", "args", "input")),
                "result": structured(own.pop(0)) if own else None,
            }
        )
    return calls


def _call_id(part: dict[str, Any]) -> str:
    names = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id", "id")
    return str(_first(part, *names))


def _messages_in(value: Any) -> list[_Message]:
    """None at all, unless all of it is messages."""
    value = structured(value)
    match value:
        # Requests and responses, as the providers' APIs write them.
        case {"choices": [first, *_]} | {"candidates": [first, *_]}:
            value = [first]
        case {"contents": list(listed)} | {"object": "response", "output": list(listed)}:
            value = listed
        case {"model": str(), "input": list(listed)}:
            value = listed
        case dict():
            value = value.get("messages") or [value.get("new_message", value)]
    if not isinstance(value, list):
        return []
    if len(value) == 1 and isinstance(value[0], list) and _message(value[0]) is None:
        # LangChain's batch of one conversation.
        value = value[0]
    messages = [message for each in value if (message := _message(each))]
    return messages if len(messages) == len(value) else []


def _message(value: Any) -> _Message | None:
    if isinstance(value, list) and len(value) == 2:
        value = {"role": value[0], "content": value[1]}
    if not isinstance(value, dict):
        return None
    if isinstance(inner := _first(value, "kwargs", "data", "message"), dict):
        value = value | inner
    if isinstance(inner := value.get("content"), dict) and "parts" in inner:
        value = inner
    if value.get("type") in (*_CALLS, *_RESULTS, *_APPROVALS, "reasoning"):
        # In OpenAI's Responses API these stand among the messages.
        value = {"role": "tool", "parts": [value]}
    role = _ROLES.get(str(_first(value, "role", "type")))
    if role is None or value.keys().isdisjoint(("parts", "content", "tool_calls", "audio")):
        return None
    message, texts = _Message(role), []
    parts = _first(value, "parts", "content")
    for part in parts if isinstance(parts, list) else [parts]:
        part = _typed(part) if isinstance(part, dict) else {"type": "text", "text": part}
        if (kind := part["type"]) in _TEXTS:
            texts.append(_first(part, "content", "text"))
        elif "transcript" in part:
            texts.append(part["transcript"])
        elif kind in _CALLS:
            message.calls.append(part)
        elif kind in _RESULTS:
            message.results.append(part)
        message.asks_approval |= kind in _APPROVALS
    if isinstance(audio := value.get("audio"), dict) and not any(texts):
        texts.append(audio.get("transcript"))
    message.text = "\n".join(text for text in texts if text and isinstance(text, str))
    if role == "assistant":
        message.text = _without_thinking(message.text)
    if isinstance(calls := structured(value.get("tool_calls")), list) and not message.calls:
        message.calls = [each for each in calls if isinstance(each, dict)]
    if role == "tool" and not (message.results or message.calls):
        message.results.append(value | {"response": message.text})
    return message


def _typed(part: dict[str, Any]) -> dict[str, Any]:
    for key, kind in _KEYED_PARTS.items():
        if isinstance(part.get(key), dict):
            return part[key] | {"type": kind}
    return part | {"type": "reasoning" if part.get("thought") else part.get("type") or "text"}


def _first(holder: dict[str, Any], *names: str) -> Any:
    return next((holder[name] for name in names if holder.get(name) is not None), None)
