"""The clients. After the constructor, nothing here raises into the agent."""

import asyncio
import concurrent.futures
import contextlib
import copy
import os
import time
import weakref
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

from ..schemas.config.served import Answer, Resolution, ServingConfig
from ..schemas.connections import kafka_options
from ..schemas.errors import Refusal
from ..schemas.events import Event, FeedbackSubmitted, OutcomeRecorded, ScoreReported
from ..schemas.settings import Settings, load_settings
from .encoder import Mask
from .exits import FLUSH_SECONDS
from .logs import Warnings, log
from .memory import Asker
from .prompts import Serving
from .sender import Sender, Transport
from .server import reach
from .turns import Prompt, Turn
from .values import as_attributes, as_id, as_messages, as_user_id, new_id

# A text, or the messages of a chat prompt.
Fallback = str | Sequence[Mapping[str, str]]
# What a call that reports an event returns.
Reported = TypeVar("Reported")

# The rest of the deadline is for waking up and drawing provisionally.
_SHARE_WAITED = 0.9

# Told of each prompt when it is served, and again (with True) if the caller reports its turn.
prompt_observers: list[Callable[[Prompt, bool], None]] = []


class _Process(NamedTuple):
    """The threads, connections and buffers of one process. A forked child makes its own."""

    serving: Serving
    sender: Sender

    def stop(self) -> None:
        self.serving.stopping = self.sender.stopping = True


class BaseClient(Generic[Reported]):
    _reported: Reported

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        deadline: float = 0.25,
        environment: str | None = None,
        mask: Mask | None = None,
        transport: Literal["http", "kafka"] | None = None,
        cached_users: int = 50_000,
        buffer_events: int = 100_000,
        buffer_bytes: int = 64_000_000,
    ) -> None:
        if transport not in (None, "http", "kafka"):
            raise Refusal('transport must be "http" or "kafka"')
        if not (0 <= deadline <= 3600 and min(cached_users, buffer_events, buffer_bytes) > 0):
            raise Refusal("deadline must be 0 to 3600 seconds, and sizes must be positive")
        settings = load_settings()
        self._url = url or settings.url
        self._api_key = api_key or (settings.need("api_key") if settings.api_key else "")
        self._kafka = None
        if transport == "kafka" or (not transport and not self._url and settings.kafka_brokers):
            self._kafka = _kafka_factory(settings)
        elif not self._url:
            log.warning("SPLITJUDGE_URL is not set: fallbacks are served, and nothing is reported")
        self._deadline, self._mask, self._cached_users = deadline, mask, cached_users
        self._environment = as_id(environment or settings.environment)
        self._warnings = Warnings()
        self._buffer = (buffer_events, buffer_bytes)
        self._processes: dict[int, _Process] = {}
        self._here()

    @property
    def dropped(self) -> int:
        """How many events this process has had to drop."""
        return self._here().sender.dropped

    def turn(self, prompt: Prompt | None = None, **fields: Any) -> Turn:
        """Times a `with` block and reports it. Without a prompt, give `agent` and `user_id`."""
        if not isinstance(prompt, Prompt):
            prompt = None
        elif not prompt.is_shadow:
            for observe in prompt_observers:
                observe(prompt, True)
        return Turn(prompt, fields, self._report, self._api_key)

    def feedback(self, *, user_id: Any, rating: float | str, **fields: Any) -> Reported:
        """Rates a `run_id`, or every run behind a `message_id`. "none" takes a rating back."""
        return self._report(FeedbackSubmitted, {"user_id": user_id, "rating": rating, **fields})

    def score(self, *, run_id: Any, metric: str, value: float) -> Reported:
        """Reports one of your own metrics for a run, at any later time."""
        return self._report(ScoreReported, {"run_id": run_id, "metric": metric, "value": value})

    def outcome(
        self, *, user_id: Any, metric: str, value: float = 1, outcome_id: Any = None, **fields: Any
    ) -> Reported:
        """Reports what a user did outside any turn. A repeated id and metric count once."""
        named = {"outcome_id": as_id(outcome_id) or new_id(), "user_id": user_id, "metric": metric}
        return self._report(OutcomeRecorded, {**named, "value": value, **fields})

    def _report(self, model: type[Event], fields: dict[str, Any]) -> Reported:
        self._here().sender.report(model, fields)
        return self._reported

    def _attributes(self, given: Any) -> dict[str, str]:
        if given is None:
            return {}
        attributes = {}
        with contextlib.suppress(Exception):
            attributes = as_attributes(given)
            if len(attributes) == sum(each is not None for each in given.values()):
                return attributes
        self._warnings.warn("attributes must map names to texts, numbers or booleans")
        return attributes

    def _served(self, answer: Answer, asker: Asker, fallback: Fallback) -> Prompt:
        shadows = [_prompt(each, asker, fallback, is_shadow=True) for each in answer.shadows]
        prompt = _prompt(answer, asker, fallback, shadows=shadows)
        for observe in prompt_observers:
            observe(prompt, False)
        return prompt

    def _time_left(self, began: float) -> float:
        return max(0, began + self._deadline * _SHARE_WAITED - time.monotonic())

    def _close(self, timeout: float) -> None:
        process = self._here()
        process.sender.close(timeout)
        process.stop()

    def _here(self) -> _Process:
        return self._processes.get(os.getpid()) or self._start()

    def _start(self) -> _Process:
        server = reach(self._url, self._api_key) if self._url else None
        # After a fork, the parent's configuration serves if the server is away.
        parents = list(self._processes.values())
        config = parents[-1].serving.config if parents else ServingConfig()
        transport = self._kafka() if self._kafka else server
        sender = Sender(transport, self._mask, self._environment, *self._buffer)
        serving = Serving(
            server, sender, self._deadline, self._cached_users, config, self._environment
        )
        made = _Process(serving, sender)
        process = self._processes.setdefault(os.getpid(), made)
        if process is made:
            sender.start()
            serving.start()
            weakref.finalize(self, process.stop).atexit = False
        return process


class Client(BaseClient[None]):
    """Serves prompts and reports turns. One is enough for a process, and threads may share it."""

    _reported = None

    def prompt(
        self,
        agent: str,
        user_id: Any,
        fallback: Fallback = "",
        *,
        group_id: Any = None,
        guest_id: Any = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Prompt:
        """What this user gets from this agent, within the deadline."""
        began, serving = time.monotonic(), self._here().serving
        asker, known = _asker(agent, user_id, group_id, guest_id), self._attributes(attributes)
        if lookup := serving.look_up(asker, known):
            try:
                if not concurrent.futures.wait([lookup], self._time_left(began)).done:
                    serving.worth_waiting = False
            finally:
                serving.leave(lookup)
        return self._served(serving.answer(asker, known), asker, fallback)

    def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        """Waits for the events so far to be sent. False if some are still in the buffer."""
        return self._here().sender.flush(timeout)

    def close(self, timeout: float = FLUSH_SECONDS) -> None:
        """Flushes, drops what is left, and ends the background work."""
        self._close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Done:
    """The result of a call that has done its work: awaiting it is allowed, and not needed."""

    def __await__(self) -> Generator[None, None, None]:
        yield from ()


class AsyncClient(BaseClient[Awaitable[None]]):
    """The same for asyncio. It is tied to no event loop, and never blocks one."""

    _reported = _Done()

    async def prompt(
        self,
        agent: str,
        user_id: Any,
        fallback: Fallback = "",
        *,
        group_id: Any = None,
        guest_id: Any = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Prompt:
        began, serving = time.monotonic(), self._here().serving
        asker, known = _asker(agent, user_id, group_id, guest_id), self._attributes(attributes)
        if lookup := serving.look_up(asker, known):
            try:
                await asyncio.wait([asyncio.wrap_future(lookup)], timeout=self._time_left(began))
            finally:
                serving.leave(lookup)
            if not lookup.done():
                serving.worth_waiting = False
        return self._served(serving.answer(asker, known), asker, fallback)

    async def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        return await asyncio.to_thread(self._here().sender.flush, timeout)

    async def close(self, timeout: float = FLUSH_SECONDS) -> None:
        await asyncio.to_thread(self._close, timeout)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _asker(agent: Any, user_id: Any, group_id: Any, guest_id: Any) -> Asker:
    """A guest who has no account yet is known by the guest's id."""
    guest = as_user_id(guest_id)
    user = as_user_id(user_id) or guest
    return Asker(as_id(agent) or "", user, as_user_id(group_id), None if guest == user else guest)


def _prompt(answer: Resolution, asker: Asker, fallback: Fallback, **more: Any) -> Prompt:
    stored = answer.prompt
    if stored:
        content = stored.content
        messages = [dict(each) for each in stored.messages] if stored.messages else None
    else:
        content, messages = _content_and_messages(fallback)
    return Prompt(
        **asker._asdict(),
        content=content,
        messages=messages,
        name=stored.name if stored else None,
        version=stored.version if stored else None,
        experiment=answer.experiment,
        variant=answer.variant,
        experiments=answer.experiments,
        epoch=answer.epoch,
        params=copy.deepcopy(answer.params) if answer.params else {},
        fallback=stored is None and answer.experiment is None,
        **more,
    )


def _content_and_messages(fallback: Any) -> tuple[str, list[dict[str, str]] | None]:
    if not isinstance(fallback, str):
        with contextlib.suppress(Exception):
            if (messages := as_messages(fallback)) and all(each["role"] for each in messages):
                return messages[0]["content"], messages
    return fallback, None


def _kafka_factory(settings: Settings) -> Callable[[], Transport]:
    try:
        from .kafka import Kafka
    except ModuleNotFoundError:
        raise Refusal("sending to Kafka needs: pip install 'splitjudge[kafka]'") from None
    kafka_options(settings)  # Only the constructor may refuse them.
    return lambda: Kafka(settings)
