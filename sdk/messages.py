"""Finding the question and the answer in a LangGraph state, and the usage in a model's reply."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from pydantic import BaseModel

from ..events.usage import COUNTS, PART_COUNTS, mend_counts

_INPUT_KEYS = ("question", "input", "query")
_OUTPUT_KEYS = ("answer", "output", "response", "structured_response")
_HISTORY_KEYS = ("chat_history", "history")
_MOST_HISTORY = 100
_REPEATED = re.compile(r"^(.{4,}?)\1+$")


def question_in(state: Any) -> dict[str, Any]:
    """A turn's `input`, which is a named entry or the latest human message, and its `history`."""
    messages = _messages_in(state)
    asked, earlier = _latest(messages, HumanMessage)
    found = _entry(state, _INPUT_KEYS)
    if found is None:
        found = text_of(asked) if asked else state
    elif not (asked and isinstance(found, str) and found == text_of(asked)):
        earlier = messages or _messages_in(_entry(state, _HISTORY_KEYS))
    said = [
        each for each in earlier if isinstance(each, HumanMessage | AIMessage) and text_of(each)
    ]
    history = [("user" if isinstance(m, HumanMessage) else "assistant", text_of(m)) for m in said]
    return {
        "input": found,
        "parent_message_id": asked.id if asked else None,
        "history": history[-_MOST_HISTORY:] or None,
    }


def variables_in(inputs: Any) -> dict[str, Any]:
    """What a prompt template was filled with, apart from the conversation."""
    given = inputs.items() if isinstance(inputs, Mapping) else ()
    return {name: each for name, each in given if not _holds_messages(each)}


def _holds_messages(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, BaseMessage) for each in value)


def entries_of(state: Any) -> dict[str, Any]:
    """What a node was given, safe from the node's own changes."""
    entries = dict(state) if isinstance(state, Mapping | BaseModel) else {}
    if isinstance(entries.get("messages"), list):
        entries["messages"] = list(entries["messages"])
    return entries


def answer_in(result: Any, given: dict[str, Any]) -> dict[str, Any]:
    """A turn's `output` and `message_id`, from what its node returned."""
    # LangGraph's classes are known by name, since it need not be installed.
    if is_whole := type(result).__name__ == "Command":
        is_whole = result.graph is not None
        result = result.update or {"goto": result.goto}
    if isinstance(result, dict) and any(map(_is_overwrite, result.values())):
        result, is_whole = {key: _overwritten(each) for key, each in result.items()}, True
    if given and (whole := entries_of(result)) and (is_whole or given.keys() <= whole.keys()):
        result = _added(whole, given)
    said, _ = _latest(_messages_in(result), AIMessage)
    found = _entry(result, _OUTPUT_KEYS)
    if found is None:
        # A message that only calls tools is no answer, and must not be judged as an empty one.
        found = (text_of(said) or None) if said else result
    return {"output": found, "message_id": said.id if said else None}


def _is_overwrite(value: Any) -> bool:
    is_spelt = isinstance(value, dict) and value.keys() == {"__overwrite__"}
    return is_spelt or type(value).__name__ == "Overwrite"


def _overwritten(value: Any) -> Any:
    if not _is_overwrite(value):
        return value
    return value["__overwrite__"] if isinstance(value, dict) else value.value


def reply_in(result: LLMResult) -> dict[str, Any]:
    """A model call's `output`, tokens and, if the reply names it, `model`."""
    first = next((each for choices in result.generations for each in choices), None)
    message = getattr(first, "message", None)
    summary = result.llm_output or {}
    if usage := getattr(message, "usage_metadata", None):
        fields = _counts_in(usage)
    else:
        usage = summary.get("token_usage") or {}
        fields = {
            "input_tokens": usage.get("prompt_tokens"),
            "output_tokens": usage.get("completion_tokens"),
        }
    if model := getattr(message, "response_metadata", summary).get("model_name"):
        # LangChain joins the texts of a stream's chunks, and several may name the model.
        fields["model"] = _REPEATED.sub(r"\1", str(model))
    fields["output"] = (first and first.text) or getattr(message, "tool_calls", None) or None
    return fields


def _counts_in(usage: Mapping[str, Any]) -> dict[str, Any]:
    counts = {name: usage.get(name) for name in (*COUNTS, "total_tokens")}
    counts |= _cache_counts(usage.get("input_token_details") or {})
    counts["reasoning_tokens"] = (usage.get("output_token_details") or {}).get("reasoning")
    for side in ("input", "output"):
        details = usage.get(f"{side}_token_details") or {}
        counts[f"audio_{side}_tokens"] = details.get("audio") or None
    mend_counts(counts)
    return {name: counts[name] for name in (*COUNTS, *PART_COUNTS)}


def _cache_counts(details: Mapping[str, Any]) -> dict[str, int | None]:
    def count(*endings: str) -> int | None:
        counts = [each for name, each in details.items() if name.endswith(endings)]
        return sum(filter(None, counts)) if any(each is not None for each in counts) else None

    # A service tier prefixes the names, and Anthropic's writes may be given by their lifetimes.
    written = count("cache_creation") or count("_5m_input_tokens", "_1h_input_tokens")
    return {"cached_tokens": count("cache_read"), "cache_write_tokens": written}


def text_of(message: BaseMessage) -> str:
    if not message.content and isinstance(audio := message.additional_kwargs.get("audio"), dict):
        return str(audio.get("transcript") or "")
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


def _latest(
    messages: list[BaseMessage], kind: type[BaseMessage]
) -> tuple[BaseMessage | None, list[BaseMessage]]:
    """The latest message of a kind, and those before it."""
    for at in reversed(range(len(messages))):
        if isinstance(messages[at], kind):
            return messages[at], messages[:at]
    return None, messages


def _messages_in(state: Any) -> list[BaseMessage]:
    holder: Any = (
        state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    )
    if holder is None and isinstance(state, list | BaseMessage):
        holder = state
    messages = []
    listed: list[Any] = holder if isinstance(holder, list) else [holder]
    for each in listed:
        with suppress(ValueError, NotImplementedError):
            messages += convert_to_messages([each])
    return messages
