"""Finding the question and the answer in a LangGraph state, and the usage in a model's reply."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from pydantic import BaseModel

_INPUT_KEYS = ("question", "input", "query")
_OUTPUT_KEYS = ("answer", "output", "response")


def question_in(state: Any) -> dict[str, Any]:
    """A turn's `input` and `parent_message_id`: a named entry, or the latest human message."""
    asked = _latest(state, HumanMessage)
    found = _entry(state, _INPUT_KEYS)
    if found is None:
        found = text_of(asked) if asked else state
    return {"input": found, "parent_message_id": asked.id if asked else None}


def entries_of(state: Any) -> dict[str, Any]:
    """What a node was given, safe from the node's own changes."""
    entries = dict(state) if isinstance(state, Mapping | BaseModel) else {}
    if isinstance(entries.get("messages"), list):
        entries["messages"] = list(entries["messages"])
    return entries


def answer_in(result: Any, given: dict[str, Any]) -> dict[str, Any]:
    """A turn's `output` and `message_id`, from what its node returned."""
    if type(result).__name__ == "Command":
        result = result.update or {"goto": result.goto}
    if given and given.keys() <= (whole := entries_of(result)).keys():
        result = _added(whole, given)
    said = _latest(result, AIMessage)
    found = _entry(result, _OUTPUT_KEYS)
    if found is None:
        # A message that only calls tools is no answer, and must not be judged as an empty one.
        found = (text_of(said) or None) if said else result
    return {"output": found, "message_id": said.id if said else None}


def reply_in(result: LLMResult) -> dict[str, Any]:
    """A model call's `output`, tokens and, if the reply names it, `model`."""
    first = next((each for choices in result.generations for each in choices), None)
    message = getattr(first, "message", None)
    summary = result.llm_output or {}
    if usage := getattr(message, "usage_metadata", None):
        fields = {
            "input_tokens": usage.get("input_tokens"),
            "output_tokens": usage.get("output_tokens"),
            "cached_tokens": (usage.get("input_token_details") or {}).get("cache_read"),
        }
    else:
        usage = summary.get("token_usage") or {}
        fields = {
            "input_tokens": usage.get("prompt_tokens"),
            "output_tokens": usage.get("completion_tokens"),
        }
    if model := getattr(message, "response_metadata", summary).get("model_name"):
        fields["model"] = model
    fields["output"] = (first and first.text) or getattr(message, "tool_calls", None) or None
    return fields


def text_of(message: BaseMessage) -> str:
    if isinstance(message.content, str):
        return message.content
    return "".join(
        block if isinstance(block, str) else str(block.get("text", "")) for block in message.content
    )


def _added(state: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A node that returns its whole state hands back earlier answers too."""
    added = {key: value for key, value in state.items() if value is not given.get(key)}
    if isinstance(given.get("messages"), list) and isinstance(added.get("messages"), list):
        earlier = set(map(_identity, given["messages"]))
        if new := [each for each in added.pop("messages") if _identity(each) not in earlier]:
            added["messages"] = new
    return added


def _identity(message: Any) -> Any:
    return getattr(message, "id", None) or id(message)


def _entry(state: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)
        if value is not None:
            return text_of(value) if isinstance(value, BaseMessage) else value
    return None


def _latest(state: Any, kind: type[BaseMessage]) -> BaseMessage | None:
    holder: Any = (
        state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    )
    if holder is None and isinstance(state, list | BaseMessage):
        holder = state
    messages: list[Any] = holder if isinstance(holder, list) else [holder]
    for each in reversed(messages):
        try:
            [message] = convert_to_messages([each])
        except (ValueError, NotImplementedError):
            continue
        if isinstance(message, kind):
            return message
    return None
