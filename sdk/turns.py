"""The prompt that was served, and the turn that is reported for it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Self, TypeVar

from ..policy.feedback_tokens import make_token
from ..policy.templates import render, variables_in
from ..schemas.events import SHADOW, Event, TurnCompleted
from ..schemas.fields import ANONYMOUS
from .logs import Warnings
from .values import as_id, as_text, as_user_id, as_variables, new_id

_CANCELLATIONS = (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt, SystemExit)

_warnings = Warnings()

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Prompt:
    """What one user gets from one agent. `fallback` is true if we had nothing to serve."""

    agent: str
    user_id: str | None
    content: str
    name: str | None
    version: int | None
    # These three are the oldest experiment's.
    experiment: str | None
    variant: str | None
    epoch: int | None
    params: dict[str, Any]
    fallback: bool
    # Of a chat prompt, as they were typed. Its `content` is the first one's.
    messages: list[dict[str, str]] | None = None
    # The variant of each experiment that shaped it.
    experiments: dict[str, str] = field(default_factory=dict)
    group_id: str | None = None
    guest_id: str | None = None
    # The challengers that should answer too, unseen. Report each turn with `shadow_of`.
    shadows: list["Prompt"] = field(default_factory=list)
    # It is one of those, and no user may see its answer.
    is_shadow: bool = False
    # What it was last rendered with, which its turn records.
    _variables: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def render(self, variables: Mapping[str, Any] | None = None, /, **named: Any) -> str:
        """The content, with each `{{name}}` filled in."""
        if self.messages and len(self.messages) > 1:
            _warnings.warn(
                "render() gives only the first message of %s; use render_messages()", self.name
            )
        return self._filled([self.content], variables, named)[0]

    def render_messages(
        self, variables: Mapping[str, Any] | None = None, /, **named: Any
    ) -> list[dict[str, str]]:
        """The messages, filled in likewise. A text prompt is one system message."""
        messages = self.messages or [{"role": "system", "content": self.content}]
        texts = self._filled([each["content"] for each in messages], variables, named)
        return [each | {"content": text} for each, text in zip(messages, texts, strict=True)]

    def _filled(self, texts: list[Any], given: Any, named: dict[str, Any]) -> list[str]:
        values = as_variables(named)
        try:
            values = as_variables(given or {}) | values
        except Exception:
            _warnings.warn("A prompt's variables must be keywords, or a mapping")
        self._variables.clear()
        self._variables.update(values)
        texts = ["" if text is None else as_text(text) for text in texts]
        if missing := [name for name in variables_in(*texts) if values.get(name) is None]:
            _warnings.warn("A prompt of %s has no value for %s", self.agent, ", ".join(missing))
        return [render(text, values) for text in texts]


def _empty_until_used(kind: Callable[[], T]) -> cached_property[T]:
    """An empty list that the caller gives says "none". One that nobody touched is not sent."""
    return cached_property(lambda _: kind())


class Turn:
    """One answer in the making. Set any field of `turn.completed` on it; leaving sends it."""

    __slots__ = ("__dict__", "_api_key", "_began", "_prompt", "_report", "_started_at")

    run_id: str
    input: Any = None
    output: Any = None
    reference: Any = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    audio_input_tokens: int | None = None
    audio_output_tokens: int | None = None
    cost_usd: float | None = None
    message_id: Any = None
    parent_message_id: Any = None
    thread_id: Any = None
    shadow_of: Any = None
    status: str | None = None
    error: Any = None
    environment: str | None = None

    contexts = _empty_until_used(list[Any])
    history = _empty_until_used(list[Any])
    tool_calls = _empty_until_used(list[Any])
    model_calls = _empty_until_used(list[Any])
    variables = _empty_until_used(dict[str, Any])
    metrics = _empty_until_used(dict[str, float])
    tags = _empty_until_used(dict[str, Any])

    def __init__(
        self,
        prompt: Prompt | None,
        fields: dict[str, Any],
        report: Callable[[type[Event], dict[str, Any]], object],
        api_key: str,
    ) -> None:
        self._prompt, self._report, self._api_key = prompt, report, api_key
        vars(self).update(fields)
        # A chat loop goes on to append this very turn to its list.
        if isinstance(history := fields.get("history"), list):
            self.history = history.copy()
        if fields.get("run_id") in (None, ""):
            self.run_id = new_id()

    @property
    def feedback_token(self) -> str | None:
        """For a page: it can only rate this run, as this user, for a day."""
        turn = labelled(self._prompt, vars(self))
        run_id, key = as_id(turn.get("run_id")), self._api_key.strip().encode(errors="replace")
        if not (run_id and key):
            _warnings.warn("A feedback token needs a run_id, and SPLITJUDGE_API_KEY to sign it")
            return None
        user_id = as_user_id(turn.get("user_id")) or as_user_id(turn.get("guest_id")) or ANONYMOUS
        return make_token(sha256(key).digest(), run_id, user_id, time.time())

    def __enter__(self) -> Self:
        self._started_at, self._began = time.time(), time.perf_counter()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        latency_ms = (time.perf_counter() - self._began) * 1000
        fields = {"time": self._started_at, "latency_ms": latency_ms, **outcome(error)}
        self._report(TurnCompleted, labelled(self._prompt, fields | vars(self)))

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)


def labelled(prompt: Prompt | None, fields: dict[str, Any]) -> dict[str, Any]:
    """A turn's fields, with what the prompt says was served."""
    if prompt is None:
        return fields
    served: dict[str, Any] = {"agent": prompt.agent, "user_id": prompt.user_id}
    # A link stands for good, so it is made only with the user whom it was given for.
    if as_id(fields.get("user_id")) in (None, prompt.user_id):
        served["group_id"], served["guest_id"] = prompt.group_id, prompt.guest_id
    if prompt.version is not None:
        served["prompt_version"] = str(prompt.version)
    if prompt._variables and isinstance(own := fields.get("variables", {}), dict):
        fields = fields | {"variables": prompt._variables | own}
    own = fields.get("experiments")
    own = dict(own) if isinstance(own, Mapping) else {}
    # A caller who names a variant assigned it, and its own text is then no fallback.
    names_one = fields.get("variant") is not None
    served["fallback"] = prompt.fallback and not (names_one or own)
    if not names_one:
        served["experiment"], served["variant"] = prompt.experiment, prompt.variant
        served["epoch"] = prompt.epoch
    if own or names_one or len(prompt.experiments) > 1:
        fields = fields | {"experiments": prompt.experiments | own or None}
    served |= {name: value for name, value in fields.items() if value is not None}
    # Even without its `shadow_of`, it must not pass for a live turn.
    return served | {"kind": SHADOW} if prompt.is_shadow else served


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
