"""Getting the answer that is to be judged: from an HTTP endpoint, or from a prompt on a model."""

import asyncio
import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic_core import to_jsonable_python

from ..dataset.cases import as_text, as_texts
from ..policy.history import without_prompts
from ..policy.templates import messages_of, missing_variables, render_messages, variables_in
from ..schemas.config.served import PromptVersion
from ..schemas.errors import Refusal
from ..schemas.fields import MAX_REQUEST_BYTES
from ..schemas.results.judgments import Messages, ModelCall, Sample
from .judge import Judge

TARGET_SECONDS = 120

# The variables that a case fills by itself, unless it has others of these names.
_QUESTION, _DOCUMENTS = ("question", "input"), ("contexts", "documents")
FILLED_IN = (*_QUESTION, *_DOCUMENTS)
# A model refuses a `tool` message that answers no call, so any other role speaks as the user.
_ROLES: dict[str, str] = dict.fromkeys(("assistant", "ai", "model"), "assistant")
_TOOL_KEYS = ("name", "arguments", "result", "error")


class TargetFailed(Exception):
    """The agent gave no answer to this question."""


@dataclass(frozen=True)
class Answer:
    """`contexts` and `tool_calls` are None where the agent does not tell of them."""

    text: str | None
    contexts: list[str] | None = None
    call: ModelCall | None = None
    tool_calls: list[dict[str, Any]] | None = None


def request_for(case: Sample) -> dict[str, Any]:
    """What a target is given. It is a copy, so a function may append to its history."""
    given = {"history": case.history, "variables": case.variables}
    return deepcopy({"question": case.input} | {name: each for name, each in given.items() if each})


def read_reply(reply: Any) -> Answer:
    if isinstance(reply, str):
        return Answer(as_text(reply))
    if not isinstance(reply, Mapping) or "answer" not in reply:
        found = list(reply)[:10] if isinstance(reply, Mapping) else type(reply).__name__
        raise TargetFailed(f'the reply must be an object with "answer"; got {found}')
    try:
        contexts = reply.get("contexts")
        contexts = None if contexts is None else as_texts(contexts)
        return Answer(as_text(reply["answer"]), contexts, tool_calls=_tool_calls(reply))
    except ValueError as error:
        raise TargetFailed(f'"answer", and each of "contexts", {error}') from None


def _tool_calls(reply: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """A key of this name in another shape is the agent's own, and is left out."""
    calls = reply.get("tool_calls")
    if not isinstance(calls, list) or not all(
        isinstance(each, Mapping) and isinstance(each.get("name"), str) for each in calls
    ):
        return None
    known = [{key: each[key] for key in _TOOL_KEYS if each.get(key) is not None} for each in calls]
    return to_jsonable_python(known, fallback=str, bytes_mode="base64", inf_nan_mode="null")


async def ask_endpoint(client: httpx.AsyncClient, url: str, case: Sample) -> Answer:
    body = bytearray()
    try:
        async with (
            asyncio.timeout(TARGET_SECONDS),
            client.stream("POST", url, json=request_for(case), timeout=None) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise TargetFailed(f"the reply has more than {MAX_REQUEST_BYTES:,} bytes")
    except TimeoutError:
        raise TargetFailed(f"no answer within {TARGET_SECONDS} s") from None
    except httpx.HTTPError as error:
        raise TargetFailed(f"{type(error).__name__}: {error}") from None
    start = body[:200].decode(errors="replace")
    if not response.is_success:
        raise TargetFailed(f"HTTP {response.status_code}: {start!r}")
    try:
        return read_reply(json.loads(body))
    except (ValueError, RecursionError):
        raise TargetFailed(f"the reply is not JSON: {start!r}") from None


async def ask_prompt(
    judge: Judge,
    prompt: PromptVersion,
    case: Sample,
    model: str | None = None,
    calls: list[ModelCall] | None = None,
) -> Answer:
    try:
        call = await judge.complete(conversation(prompt, case), model=model, calls=calls)
    except Refusal as error:
        raise TargetFailed(str(error)) from None
    return Answer(as_text(call.reply), case.contexts, call)


def conversation(prompt: PromptVersion, case: Sample) -> Messages:
    """The prompt, the case's history, then its question. Its contexts stand in for a retriever."""
    documents = "\n\n".join(
        f"Document {number}:\n{text}" for number, text in enumerate(case.contexts or (), 1)
    )
    given = dict.fromkeys(_QUESTION, case.input) | dict.fromkeys(_DOCUMENTS, documents or None)
    variables = given | (case.variables or {})
    if missing := missing_variables(prompt, variables):
        raise Refusal(f"the case has no value for the prompt's variables: {', '.join(missing)}")
    used = missing_variables(prompt, {})
    filled = render_messages(prompt, variables)
    # A chat prompt may end with the question, and either kind may hold the documents.
    asks = filled[-1]["role"] == "user" and any(
        name in _QUESTION or (case.input or "") in str(variables[name])
        for name in variables_in(messages_of(prompt)[-1].content)
    )
    question = filled.pop()["content"] if asks else case.input or ""
    text = "\n".join([*(each["content"] for each in filled), question])
    has_documents = any(name in _DOCUMENTS for name in used) or (
        used and all(each in text for each in case.contexts or ())
    )
    if documents and not has_documents:
        question = f"{documents}\n\n{question}"
    # The history's own system message is the prompt that this one replaces.
    history = [
        {"role": _ROLES.get(each["role"].lower(), "user"), "content": each["content"]}
        for each in without_prompts(case.history)
    ]
    return [*filled, *history, {"role": "user", "content": question}]
