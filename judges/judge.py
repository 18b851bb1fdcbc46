"""Text in, score out: the one way in which the judge role, benchmarks and `eval` judge."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from ..events.prices import NO_OWN_PRICES, OwnPrices
from ..policy.history import with_conversation
from ..schemas.characters import clean_text
from ..schemas.config.evaluators import EvaluatorPin
from ..schemas.config.rubrics import Rubric, RubricSpec
from ..schemas.errors import Refusal
from ..schemas.results.judgments import Judgment, Messages, ModelCall, Sample
from ..schemas.settings import Settings
from ..telemetry.clock import REAL_TIME, Clock
from .errors import BadReply, JudgeUnavailable
from .evaluators.base import Means, evaluator, no_model
from .evaluators.plugins import Hosts
from .replies import Completion, Embeddings

if TYPE_CHECKING:
    from .asker import Asker
    from .endpoint import Endpoints


class Judge:
    """Any number of calls may run at once; the caller limits them.

    A method that takes `calls` adds each request to that list, however the method ends.
    """

    def __init__(self, settings: Settings, clock: Clock = REAL_TIME) -> None:
        self._settings, self._clock = settings, clock
        self.prices: OwnPrices = NO_OWN_PRICES
        self._endpoints: Endpoints | None = None
        self._hosts = Hosts(settings.judge_timeout_seconds)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._hosts.close()
        if self._endpoints:
            await self._endpoints.close()

    async def evaluate(
        self,
        name: str,
        sample: Sample,
        *,
        rubric: Rubric | None = None,
        model: str | None = None,
        pin: EvaluatorPin | None = None,
        calls: list[ModelCall] | None = None,
    ) -> Judgment:
        """A bad reply gives a failed judgment. Only JudgeUnavailable is raised."""
        chosen, calls = evaluator(name, pin), [] if calls is None else calls
        if chosen.of_conversations:
            sample = with_conversation(sample)
        if reason := chosen.lacks(sample):
            return Judgment("not_applicable", reason)
        if reason := chosen.unavailable(self._settings, model):
            return Judgment("skipped", reason)
        if chosen.needs_model:
            # A dataset's text may hold half of a surrogate pair, which no request can carry.
            sample = sample.rewritten(clean_text)
        means = Means(partial(self._asker, model, calls), rubric, self._hosts)
        try:
            judgment = await chosen.judge(sample, means)
        except BadReply as error:
            judgment = Judgment("failed", str(error))
        except JudgeUnavailable:
            raise
        except Exception as error:
            # One sample that breaks a library must stop no other. The message could quote its text.
            judgment = Judgment("failed", f"the evaluator raised {type(error).__name__}")
        return replace(judgment, calls=calls) if calls else judgment

    async def complete(
        self, messages: Messages, *, model: str | None = None, calls: list[ModelCall] | None = None
    ) -> ModelCall:
        """A plain answer. Raises JudgeUnavailable, or a Refusal if the model gives none."""
        asker = self._asker(model, [] if calls is None else calls)
        cleaned = [each | {"content": clean_text(each["content"])} for each in messages]
        try:
            text = await asker.ask(cleaned, None, str)
        except BadReply as error:
            raise Refusal(f"{asker.model} gave no answer: {error}") from None
        return next(call for call in reversed(asker.calls) if call.reply == text)

    async def probe(self, model: str | None = None) -> ModelCall:
        """One small call to a judge model or the embedding model. Raises JudgeUnavailable."""
        asker = self._asker(model, [])
        await asker.probe(
            Embeddings if asker.model == self._settings.embedding_model else Completion
        )
        return asker.calls[-1]

    def _asker(self, model: str | None, calls: list[ModelCall]) -> "Asker":
        from .asker import Asker
        from .endpoint import Endpoints

        model = model or self._settings.judge_model
        if (reason := no_model(self._settings, model)) or model is None:
            raise JudgeUnavailable(str(reason))
        self._endpoints = self._endpoints or Endpoints(self._settings)
        return Asker(self._endpoints, self._settings, model, self._clock, self.prices, calls)


def estimate_tokens(name: str, sample: Sample, rubric: RubricSpec | None) -> tuple[int, int]:
    return (0, 0) if evaluator(name).lacks(sample) else evaluator(name).tokens(sample, rubric)
