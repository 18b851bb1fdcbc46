"""What every evaluator is: what it needs, what it costs, and how it scores."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from inspect import isawaitable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, SupportsFloat

from ...schemas.config.evaluators import EvaluatorPin
from ...schemas.config.rubrics import Rubric, RubricSpec
from ...schemas.metrics import CHECK, JUDGED_METRICS
from ...schemas.results.judgments import Judgment, Sample
from ...schemas.settings import ENV_PREFIX, Settings

if TYPE_CHECKING:
    from ..asker import Asker
    from .plugins import Hosts

Score = float | tuple[float | None, str] | None


@dataclass(frozen=True)
class Means:
    """What an evaluator may score with. Only one that needs a model asks for the `asker`."""

    asker: "Callable[[], Asker]"
    rubric: Rubric | None
    hosts: "Hosts"


class Evaluator:
    """Scores one turn or case. A plug-in defines `score`, and may set the next four."""

    version = "1"
    # The lowest and the highest score. Higher is better.
    scale: tuple[float, float] = (0, 1)
    # The fields of a sample that must not be empty. With `conversation`, it judges whole threads.
    needs: tuple[str, ...] = ("output",)
    # Whether a model gives the score, which then is an opinion and no measurement.
    needs_model = False

    name = ""
    needs_even_if_empty: tuple[str, ...] = ()
    needs_embeddings = False
    # Whether it reads the history, which costs a query.
    reads_context = False
    of_conversations = False

    def score(self, sample: Sample) -> Score | Awaitable[Score]:
        """A number, or None where it does not apply; either alone or in a pair with its reason."""
        raise NotImplementedError

    async def judge(self, sample: Sample, means: Means | None) -> Judgment:
        """For a sample that lacks nothing. An evaluator that calls a model replaces this."""
        given: Any = self.score(sample)
        given = await given if isawaitable(given) else given
        value, reason = given if isinstance(given, tuple) else (given, "")
        if value is None:
            return Judgment("not_applicable", str(reason) or "it does not apply")
        if not isinstance(value, SupportsFloat):
            return Judgment("failed", f"it gave a {type(value).__name__}, not a number")
        value, (low, high) = float(value), self.scale
        if not low <= value <= high:
            return Judgment("failed", f"it gave {value:g}, not a number from {low:g} to {high:g}")
        return Judgment("scored", str(reason), {self.name: value}, evaluator_version=self.version)

    def tokens(self, sample: Sample, rubric: RubricSpec | None) -> tuple[int, int]:
        """Roughly the input and output tokens of a judgment that needs no second attempt."""
        return 0, 0

    def lacks(self, sample: Sample) -> str | None:
        """Why it does not apply to this sample."""
        missing = self.missing(sample)
        return f"lacks {' and '.join(missing)}" if missing else None

    def missing(self, sample: Sample) -> list[str]:
        return [name for name in self.needs if not has_text(getattr(sample, name))] + [
            name for name in self.needs_even_if_empty if getattr(sample, name) is None
        ]

    def unavailable(self, settings: Settings, model: str | None = None) -> str | None:
        """Why this installation cannot run it."""
        if self.needs_model and (reason := no_model(settings, model)):
            return reason
        if self.needs_embeddings and not settings.embedding_model:
            return f"no embedding model is set ({ENV_PREFIX}EMBEDDING_MODEL)"
        return None


class BuiltIn(Evaluator):
    def __init__(self, name: str, pin: EvaluatorPin | None) -> None:
        metric = JUDGED_METRICS[name]
        self.name, self.needs_model = name, metric.needs_model
        self.scale = metric.scale or self.scale


def evaluator(name: str, pin: EvaluatorPin | None = None) -> Evaluator:
    """The latest version, unless one is pinned. A check's definition comes in its pin."""
    if name in JUDGED_METRICS:
        kind = JUDGED_METRICS[name].evaluator
    else:
        kind = "checks.Check" if name.startswith(CHECK) else "plugins.Plugin"
    return _class(kind)(name, pin)


@cache
def _class(kind: str) -> Callable[[str, EvaluatorPin | None], Evaluator]:
    return resolve_name(f"{__package__}.{kind}")


def no_model(settings: Settings, model: str | None) -> str | None:
    # A model that only a policy names must not send text to an endpoint that nobody chose.
    if settings.judge_model or (model and (settings.judge_base_url or settings.judge_api_key)):
        return None
    return f"no judge model is set ({ENV_PREFIX}JUDGE_MODEL)"


def has_text(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(has_text, value))
    return bool(value.strip() if isinstance(value, str) else value)
