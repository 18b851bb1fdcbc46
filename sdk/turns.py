"""The prompt that was served, and the turn that is reported for it."""

import asyncio
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from .values import as_text

_CANCELLATIONS = (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt, SystemExit)


@dataclass(frozen=True, slots=True)
class Prompt:
    """What one user gets from one agent. `fallback` is true if we had nothing to serve."""

    agent: str
    user_id: str | None
    content: str
    name: str | None
    version: int | None
    experiment: str | None
    variant: str | None
    epoch: int | None
    params: dict[str, Any]
    fallback: bool


class Turn:
    """One answer in the making. Set any field of `turn.completed` on it; leaving sends it."""

    __slots__ = ("__dict__", "_began", "_send", "_started_at")

    run_id: str
    input: Any = None
    output: Any = None
    reference: Any = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    message_id: Any = None
    parent_message_id: Any = None
    thread_id: Any = None
    status: str | None = None
    error: Any = None

    def __init__(self, send: Callable[[dict[str, Any]], None], fields: dict[str, Any]) -> None:
        self._send = send
        vars(self).update(fields)
        if fields.get("run_id") in (None, ""):
            self.run_id = os.urandom(16).hex()

    @cached_property
    def contexts(self) -> list[Any]:
        return []

    @cached_property
    def metrics(self) -> dict[str, float]:
        return {}

    @cached_property
    def tags(self) -> dict[str, Any]:
        return {}

    def __enter__(self) -> Self:
        self._started_at, self._began = time.time(), time.perf_counter()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        latency_ms = (time.perf_counter() - self._began) * 1000
        self._send(
            {"time": self._started_at, "latency_ms": latency_ms, **outcome(error), **vars(self)}
        )

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)


def labelled(prompt: Prompt | None, fields: dict[str, Any]) -> dict[str, Any]:
    """A turn's fields, with what the prompt says was served."""
    if prompt is None:
        return fields
    served: dict[str, Any] = {"agent": prompt.agent, "user_id": prompt.user_id}
    if prompt.version is not None:
        served["prompt_version"] = str(prompt.version)
    # A caller who names the variant assigned it, and its own text is then no fallback.
    if fields.get("variant") is None:
        served["experiment"], served["variant"] = prompt.experiment, prompt.variant
        served["epoch"], served["fallback"] = prompt.epoch, prompt.fallback
    return served | {name: value for name, value in fields.items() if value is not None}


def outcome(error: BaseException | None) -> dict[str, Any]:
    """The `status` and `error` of a step that ended with this exception."""
    if error is None:
        return {}
    if isinstance(error, _CANCELLATIONS):
        return {"status": "cancelled"}
    # LangGraph steers by exceptions. They are known by name, since it need not be installed.
    names = {kind.__name__ for kind in type(error).__mro__}
    if "ParentCommand" in names:
        return {}
    if "GraphBubbleUp" in names:
        return {"status": "interrupted"}
    return {"status": "error", "error": f"{type(error).__name__}: {as_text(error)}"}
