"""The model calls of one judgment, and their one retry policy."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from ..events.prices import OwnPrices
from ..schemas.results.judgments import Messages, ModelCall
from ..schemas.settings import Settings
from ..telemetry.clock import Clock
from .endpoint import Endpoints, Fault, Reply
from .errors import BadReply, JudgeUnavailable
from .replies import Completion, Embeddings, object_in

_Answer = TypeVar("_Answer")

_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60
_SMALLEST_CUT = 1024
_PADDING = " ." * 16
_CUT = (
    "the endpoint cut the request to {:,} tokens:"
    " give the model a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH)"
)
_PROBE = [{"role": "user", "content": 'Reply with the JSON object {"ok": true}.'}]
_PROBE_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


class _Declined(BadReply):
    """A refusal or a cut-off, which would only be paid for again."""


@dataclass
class Asker:
    endpoints: Endpoints
    settings: Settings
    model: str
    clock: Clock
    prices: OwnPrices
    calls: list[ModelCall]

    async def ask(
        self,
        messages: Messages,
        schema: dict[str, Any] | None,
        read: Callable[[str], _Answer],
    ) -> _Answer:
        """What `read` makes of the reply. If it raises BadReply, the model is asked again."""
        body = self._chat(messages, schema)
        shown = "\n\n".join(each["content"] for each in messages)

        def answer(reply: Completion) -> _Answer:
            return read(object_in(reply.text, shown) if schema else reply.text)

        return await self._request(Completion, body, shown, answer)

    async def embed(self, texts: list[str]) -> list[list[float]]:
        def answer(reply: Embeddings) -> list[list[float]]:
            vectors = reply.vectors
            if len(vectors) != len(texts) or not all(map(any, vectors)):
                raise BadReply("the embeddings are not one non-zero vector for each text")
            return vectors

        return await self._request(Embeddings, self._embedding(texts), "\n".join(texts), answer)

    async def probe(self, expected: type[Any], structured: bool = True) -> None:
        """One tiny request, which tells a broken endpoint from a request that it cannot take."""
        if expected is Embeddings:
            body = self._embedding(["ok"])
        else:
            body = self._chat(_PROBE, _PROBE_SCHEMA if structured else None)
        try:
            await self._post(expected, body, "(a check that the endpoint works)")
        except Fault as fault:
            raise _unavailable(body, fault) from None

    async def _request(
        self,
        expected: type[Reply],
        body: dict[str, Any],
        shown: str,
        answer: Callable[[Reply], _Answer],
    ) -> _Answer:
        async def attempt() -> _Answer:
            reply = await self._post(expected, body, shown)
            if isinstance(reply, Completion):
                if await self._was_cut(body, shown, reply):
                    raise _Declined(_CUT.format(_tokens_read(reply)))
                if reply.fault:
                    raise _Declined(reply.fault)
            return answer(reply)

        try:
            return await AsyncRetrying(
                sleep=self.clock.sleep,
                retry=retry_if_exception(_is_worth_another_try),
                wait=_wait,
                stop=stop_after_attempt(self.settings.judge_attempts),
                reraise=True,
            )(attempt)
        except Fault as fault:
            if fault.kind in ("account", "busy") or fault.retry_after > _LONGEST_WAIT_SECONDS:
                raise _unavailable(body, fault) from None
            await self.probe(expected, structured="response_format" in body)
            raise BadReply(str(fault)) from None

    async def _post(self, expected: type[Reply], body: dict[str, Any], shown: str) -> Reply:
        return await self.endpoints[expected].post(expected, body, shown, self.prices, self.calls)

    async def _was_cut(self, body: dict[str, Any], shown: str, reply: Completion) -> bool:
        """Ollama cuts a long prompt to its context, or to half of it, and only the count tells."""
        read = _tokens_read(reply)
        if read < _SMALLEST_CUT:
            return False
        # A word is at least a token.
        if read < 0.8 * len(shown.split()):
            return True
        size, is_round = len(shown.encode()), (read + 1) % _SMALLEST_CUT <= 3
        if size < read * (2 if is_round else 6):
            return False
        # In doubt: the count of a prompt that was read whole grows with the prompt.
        *earlier, last = body["messages"]
        longer = body | {"messages": [*earlier, last | {"content": last["content"] + _PADDING}]}
        again = await self._post(Completion, longer, shown)
        return _tokens_read(again) == read

    def _chat(self, messages: Messages, schema: dict[str, Any] | None) -> dict[str, Any]:
        structure = {"name": "judgment", "strict": True, "schema": schema}
        body = {
            "response_format": {"type": "json_schema", "json_schema": structure},
            **self.settings.judge_parameters,
            "model": self.model,
            "messages": messages,
        }
        if schema is None:
            del body["response_format"]
        return {name: value for name, value in body.items() if value is not None}

    def _embedding(self, texts: list[str]) -> dict[str, Any]:
        return {"model": self.settings.embedding_model, "input": texts, "encoding_format": "float"}


def _tokens_read(reply: Completion) -> int:
    usage = reply.usage
    return max(usage.prompt_tokens or 0, usage.cached_tokens or 0) if usage else 0


def _is_worth_another_try(error: BaseException) -> bool:
    if isinstance(error, Fault):
        return error.kind in ("busy", "passing") and error.retry_after <= _LONGEST_WAIT_SECONDS
    return type(error) is BadReply


def _wait(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    backoff = wait_exponential(_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)(state)
    return error.retry_after + backoff * random.uniform(0.5, 1) if isinstance(error, Fault) else 0


def _unavailable(body: dict[str, Any], fault: Fault) -> JudgeUnavailable:
    return JudgeUnavailable(f"{body['model']}: {fault}", body["model"], fault.retry_after)
