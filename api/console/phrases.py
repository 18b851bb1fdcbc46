"""Numbers, times and names as a person reads them. What is unknown is a dash, never 0."""

import json
import re
import shlex
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from math import floor, inf, log10

from ...schemas.config.prompts import TemplateVersion
from ...schemas.config.served import PromptVersion
from ...schemas.durations import DAY, HOUR, MINUTE
from ...schemas.metrics import BY_RUBRIC, JUDGED_METRICS, METRICS, family, range_of
from ...schemas.results.verdicts import Comparison, Interval
from .sizes import EXCERPT, NAME

UNKNOWN = "\N{EN DASH}"
# Anything smaller is left over from floating-point arithmetic.
_NOISE = 1e-9

_UNITS = (("day", DAY), ("hour", HOUR), ("minute", MINUTE), ("second", 1))
_IN_THE_FILE = "in the configuration file"
# Patterns in the API's sentences, each with the console's words for it.
_PLAIN = {
    "is roll_back": "does harm",
    "is invalid": "cannot be trusted",
    "auto_ship": "automatic shipping",
    "auto_rollback": "automatic rollback",
    "`exposure` is taken out or the ramp is resumed": "it is resumed",
    "under `environment` too": f"among its environments {_IN_THE_FILE}",
    "`starts_at: (.*?)`": rf"its start to \1 {_IN_THE_FILE}",
    "set its `per_user` to sum or any": f"make it a total or a yes or no per user {_IN_THE_FILE}",
    "set its `per_user` to sum, any or mean": f"say how it adds up per user {_IN_THE_FILE}",
    "`shadow_of` must be the `run_id` of": "each must name",
    "`shadow_of`": "the live turn that it answers again",
    "`group_id`": "group",
    "runs of kind eval-judge": "the judge's own runs",
    "runs of kind eval-benchmark": "benchmark runs",
    **{name: each.title.lower() for name, each in METRICS.items() if "_" in name},
}


def title(metric: str) -> str:
    """A user's own metrics keep the names that they were given."""
    if metric in METRICS:
        return METRICS[metric].title
    return words(metric.partition(".")[2]) if family(metric) in BY_RUBRIC else metric


def full_title(metric: str) -> str:
    """For a choice, where a criterion does not stand under its rubric."""
    is_criterion = family(metric) in BY_RUBRIC and metric != family(metric)
    return f"{words(family(metric))}: {title(metric).lower()}" if is_criterion else title(metric)


def plain(sentence: str) -> str:
    """A sentence of the API's, without its keys and values. Part of a longer name stays."""
    for jargon, said in _PLAIN.items():
        sentence = re.sub(rf"(?<![\w./-]){jargon}(?![\w/-])", said, sentence)
    return sentence


def cut(text: str | None, most: int) -> str:
    text = text or ""
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def meaning(metric: str) -> str:
    return METRICS[metric].meaning.capitalize() if metric in METRICS else "Your own evaluator"


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def count(number: float | None, noun: str = "") -> str:
    if number is None:
        return UNKNOWN
    plural = "s" if noun and round(number) != 1 else ""
    return f"{number:,.0f} {noun}{plural}".strip()


def amount(number: float | None, metric: str = "") -> str:
    """In the metric's own unit."""
    if number is None:
        return UNKNOWN
    sign, size = "\N{MINUS SIGN}" if number < 0 else "", abs(number)
    match family(metric):
        case "latency_ms":
            return sign + (f"{_fixed(size, 0)} ms" if size < 1000 else f"{_digits(size / 1000)} s")
        case "cost_usd":
            return f"{sign}${size:,.2f}" if size >= 0.1 else f"{sign}${_digits(size, 2)}"
        case "error_rate":
            return f"{sign}{_fixed(100 * size, 2)}%" if 0 < size < 0.01 else sign + percent(size)
        case "rubric" | "conversation" | "rating":
            return sign + _fixed(size, 2)
        case judged if judged in JUDGED_METRICS:
            return sign + _fixed(size, 3)
    return sign + _digits(size)


def _fixed(size: float, places: int) -> str:
    """Never 0 for what is not: an interval's side of zero decides the verdict."""
    return _digits(size, 1) if size > _NOISE and not round(size, places) else f"{size:.{places}f}"


def _digits(size: float, significant: int = 3) -> str:
    if not _NOISE < size < 1e12:
        return f"{size:.{significant}g}"
    return f"{size:,.{max(significant - 1 - floor(log10(size)), 0)}f}"


def signed(number: float | None, metric: str = "") -> str:
    return ("+" if number and number > 0 else "") + amount(number, metric)


def between(interval: Interval | None, metric: str = "") -> str:
    """Of a difference. An early interval is cut to what the metric's scale allows."""
    if not interval:
        return UNKNOWN
    low, high = range_of(metric) or (0, inf)
    widest = high - low
    return " to ".join(signed(min(max(end, -widest), widest), metric) for end in interval)


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}".replace(".0%", "%")


def duration(seconds: float) -> str:
    name, size = next((unit for unit in _UNITS if seconds >= 1.5 * unit[1]), _UNITS[-1])
    return count(seconds / size, name)


def ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    if seconds < -MINUTE:
        return f"in {duration(-seconds)}"
    return "just now" if seconds < 1.5 * MINUTE else f"{duration(seconds)} ago"


def stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%d %b %Y, %H:%M:%S} UTC"


def clock_face(time: datetime) -> str:
    """As an input for a date and time takes it."""
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"


def successor(name: str) -> str:
    """A name for the next try."""
    numbered = re.fullmatch(r"(.*-)([1-9][0-9]?)", name)
    return f"{numbered[1]}{int(numbered[2]) + 1}" if numbered else f"{name}-2"


def plainly(value: object) -> str:
    """JSON without its punctuation."""
    match value:
        case dict():
            return ", ".join(f"{name} {plainly(each)}" for name, each in value.items())
        case list():
            return ", ".join(map(plainly, value))
        case float():
            return f"{value:g}"
        case bool():
            return "on" if value else "off"
    return "none" if value is None else str(value)


def readable(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def spelt(prompt: PromptVersion | TemplateVersion | None) -> str:
    """All of a prompt as one text."""
    if prompt and prompt.messages:
        return "\n\n".join(f"[{each.role}]\n{each.content}" for each in prompt.messages)
    return prompt.content if prompt else ""


def tone(comparison: Comparison, interval: Interval | None) -> str:
    """Good or bad only once the whole interval is on one side of zero."""
    is_discredited = comparison.judge_biased and interval == comparison.interval
    if interval is None or is_discredited or interval[0] <= 0 <= interval[1]:
        return "unsure"
    return "good" if (interval[0] > 0) == (comparison.better == "higher") else "bad"


FILTERS: dict[str, Callable[..., str]] = {
    "metric": title,
    "counted": count,
    "short": partial(cut, most=NAME),
    "excerpt": partial(cut, most=EXCERPT),
    "literal": partial(json.dumps, ensure_ascii=False),
    "shell": shlex.quote,
    **{each.__name__: each for each in (words, meaning, amount, signed, between, percent)},
    **{each.__name__: each for each in (duration, ago, stamp, plainly, readable, spelt, tone)},
    **{each.__name__: each for each in (clock_face, successor, plain, full_title)},
}
