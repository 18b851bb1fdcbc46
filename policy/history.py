"""What a judge, or a person who audits, is shown of a conversation's earlier messages."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..schemas.results.judgments import Messages, Sample

MOST_MESSAGES = 100
MOST_CHARACTERS = 24_000
# Of a conversation that is judged whole.
MOST_TURNS = 200
MOST_OF_A_CONVERSATION = 48_000
# In one that is too long, a single text keeps this much of its start, and as much of its end.
_ENDS_OF_A_TEXT = MOST_OF_A_CONVERSATION // 32
_GAP = {"role": "note", "content": "The middle of the conversation is left out here."}

# Messages and tool calls, as in `Sample.conversation`.
Said = list[dict[str, Any]]

# These hold the prompt, which would give the variant away.
_PROMPT_ROLES = ("system", "developer")


class Shown(NamedTuple):
    messages: Messages
    is_cut: bool


def without_prompts(history: Messages | None) -> Messages:
    return [
        {"role": each["role"], "content": each["content"]}
        for each in history or ()
        if each.get("content") and not each["role"].strip().lower().startswith(_PROMPT_ROLES)
    ]


def shown_history(history: Messages | None) -> Shown:
    """The newest messages that fit. If not even the newest does, its end."""
    said = without_prompts(history)
    kept: Messages = []
    room = MOST_CHARACTERS
    for message in reversed(said[-MOST_MESSAGES:]):
        room -= len(message["content"])
        if room < 0:
            kept = kept or [message | {"content": message["content"][-MOST_CHARACTERS:]}]
            break
        kept.insert(0, message)
    return Shown(kept, kept != said)


def messages_of(
    question: str | None, calls: Iterable[dict], answer: str | None, error: str | None = None
) -> Said:
    """One turn. Each has only the parts that it has something for."""
    said = [
        {"role": "user", "content": question},
        *({"role": "tool"} | call for call in calls),
        {"role": "assistant", "content": answer, "error": error},
    ]
    present = ({key: part for key, part in each.items() if part is not None} for each in said)
    return [each for each in present if len(each) > 1]


def with_conversation(sample: Sample) -> Sample:
    """A case has no thread, so its conversation is its history and itself."""
    if sample.conversation is not None:
        return sample
    own = messages_of(sample.input, sample.tool_calls or (), sample.output)
    said, is_cut = shown_conversation([*without_prompts(sample.history), *own])
    return replace(sample, conversation=said, conversation_cut=is_cut)


def shown_conversation(said: Said, after_a_gap: Sequence[dict[str, Any]] = ()) -> tuple[Said, bool]:
    """As much of the start and the end as fits, and whether that leaves anything out."""
    if not after_a_gap and sum(map(_size, said)) <= MOST_OF_A_CONVERSATION:
        return said, False
    short = [{key: _short(part) for key, part in each.items()} for each in (*said, *after_a_gap)]
    start = _fitting(short[: len(said)], MOST_OF_A_CONVERSATION // 2)
    rest = short[len(said if after_a_gap else start) :]
    end = _fitting(rest[::-1], MOST_OF_A_CONVERSATION - sum(map(_size, start)))[::-1]
    has_a_gap = bool(after_a_gap) or len(end) < len(rest)
    return [*start, *[_GAP] * has_a_gap, *end], True


def _fitting(said: Said, room: int) -> Said:
    for count, each in enumerate(said):
        if (room := room - _size(each)) < 0:
            return said[:count]
    return said


def _size(message: dict[str, Any]) -> int:
    return sum(len(_as_text(part)) for part in message.values())


def _short(part: Any) -> Any:
    if len(text := _as_text(part)) <= 2 * _ENDS_OF_A_TEXT:
        return part
    return f"{text[:_ENDS_OF_A_TEXT]} [its middle is left out] {text[-_ENDS_OF_A_TEXT:]}"


def _as_text(part: Any) -> str:
    return part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)
