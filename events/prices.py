"""The cost of a model call, from the operator's prices or else from the genai-prices table."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from genai_prices import Usage, calc_price
from genai_prices.types import TieredPrices

from ..schemas.config.prices import PriceSpec
from ..schemas.events import ModelUsage, TurnCompleted
from .usage import total_usage

# By the model's name in lower case.
OwnPrices = Mapping[str, PriceSpec]
NO_OWN_PRICES: OwnPrices = MappingProxyType({})

# Dollars per token above each size of input, the largest size first.
_Tiers = list[tuple[int, float]]

# Some providers' prices change with the time of day, on the half hour.
_PERIOD_SECONDS = 1800
_DATE = re.compile(r"[-@]\d{4}-?\d\d-?\d\d$")
_BEDROCK = re.compile(r"([a-z-]+\.){1,2}[a-z]")
_PROVIDER = re.compile(r"([a-z_-]+)[/:](.+)")
_PROXY = re.compile(r"^(litellm|litellm_proxy|gateway)/")
# OpenRouter's ways to choose a provider, which leave the model as it is.
_ROUTING = re.compile(r":(nitro|floor|online|exacto)$")
# Ollama's tag. Such a model runs on your own machine, whatever its maker charges.
_SIZE = re.compile(r"^[^/:]+:(latest|\d[\d.]*b\b.*)$")


class _Rates(NamedTuple):
    per_request: float
    fresh: _Tiers
    cached: _Tiers
    written: _Tiers
    output: _Tiers
    heard: _Tiers
    heard_cached: _Tiers
    spoken: _Tiers


def price(
    model: str | None,
    input_tokens: int | None,
    output_tokens: int | None,
    cached_tokens: int | None,
    time: datetime,
    cache_write_tokens: int | None = None,
    own: OwnPrices = NO_OWN_PRICES,
    audio_input_tokens: int | None = None,
    audio_output_tokens: int | None = None,
) -> float | None:
    """Dollars for one call, or None where the model's price or the usage is unknown."""
    if model is None or input_tokens is None or not (rates := _rates(model, time, own)):
        return None
    per_output = _rate(rates.output, input_tokens)
    # An embedding has no output to count. Nor has a model whose output is free.
    if output_tokens is None and per_output:
        return None
    cost = rates.per_request + (output_tokens or 0) * per_output
    if not (cached_tokens or cache_write_tokens or audio_input_tokens or audio_output_tokens):
        return cost + input_tokens * _rate(rates.fresh, input_tokens)
    cached = min(cached_tokens or 0, input_tokens)
    written = min(cache_write_tokens or 0, input_tokens - cached)
    fresh, heard = input_tokens - cached - written, min(audio_input_tokens or 0, input_tokens)
    # The cache holds the text first, and audio only as far as the counts must overlap.
    heard_cached = min(max(heard - fresh, 0), cached)
    spoken = min(audio_output_tokens or 0, output_tokens or 0)
    parts = (
        (max(fresh - heard, 0), rates.fresh),
        (min(heard, fresh), rates.heard),
        (cached - heard_cached, rates.cached),
        (heard_cached, rates.heard_cached),
        (written, rates.written),
        (spoken, rates.spoken),
    )
    return cost - spoken * per_output + sum(n * _rate(tiers, input_tokens) for n, tiers in parts)


def price_turn(turn: TurnCompleted, own: OwnPrices) -> list[str]:
    """Fills in the counts and the cost that a turn leaves out. Returns its models with no price."""
    if turn.model_calls:
        for name, each in total_usage([vars(call) for call in turn.model_calls]).items():
            if getattr(turn, name) is None:
                setattr(turn, name, each)
    if turn.cost_usd is not None:
        return []
    cost, unpriced, time = 0.0, [], turn.time or datetime.now(UTC)
    for call in turn.model_calls or (turn,):
        model = call.model or turn.model
        each = _cost_of(call, model, time, own)
        cost = None if cost is None or each is None else cost + each
        if each is None and model and not _rates(model, time, own):
            unpriced.append(model)
    turn.cost_usd = cost
    return unpriced and list(dict.fromkeys(unpriced))


def _cost_of(
    call: ModelUsage | TurnCompleted, model: str | None, time: datetime, own: OwnPrices
) -> float | None:
    if call.cost_usd is not None:
        return call.cost_usd
    tokens = call.input_tokens, call.output_tokens, call.cached_tokens
    audio = call.audio_input_tokens, call.audio_output_tokens
    return price(model, *tokens, time, call.cache_write_tokens, own, *audio)


def _rates(model: str, time: datetime, own: OwnPrices) -> _Rates | None:
    if own:
        whole = model.lower()
        last = whole.rpartition("/")[2]
        prefixed = _PROVIDER.fullmatch(last)
        for name in (whole, last, prefixed[2] if prefixed else last):
            if spec := own.get(name) or own.get(_DATE.sub("", name)):
                text = spec.input, spec.cached, spec.cache_write, spec.output
                return _rates_of(0, *text, spec.audio_input, None, spec.audio_output)
    return _listed_rates(model, int(time.timestamp()) // _PERIOD_SECONDS)


# calc_price takes longer than all the rest of ingesting a turn, so it only looks up the rates.
@lru_cache(maxsize=4096)
def _listed_rates(model: str, period: int) -> _Rates | None:
    time = datetime.fromtimestamp(period * _PERIOD_SECONDS, UTC)
    model = _ROUTING.sub("", _PROXY.sub("", model.lower()))
    if model.endswith(":free"):
        return _rates_of(0, 0, 0, 0, 0)
    for name, provider in () if _SIZE.match(model) else _readings(model):
        try:
            prices = calc_price(
                Usage(), name, provider_id=provider, genai_request_timestamp=time
            ).model_price
        except LookupError:
            continue
        if prices.input_mtok is None:
            return None
        per_request = _rate(_tiers(prices.requests_kcount, per=1e3), 0)
        cache = prices.cache_read_mtok, prices.cache_write_mtok
        audio = prices.input_audio_mtok, prices.cache_audio_read_mtok, prices.output_audio_mtok
        return _rates_of(per_request, prices.input_mtok, *cache, prices.output_mtok, *audio)
    return None


def _readings(model: str) -> Iterator[tuple[str, str | None]]:
    """The names and providers that a model's name may stand for, the likeliest first."""
    path, _, name = model.rpartition("/")
    if _BEDROCK.match(name):
        yield name, "aws"
    yield model, None
    if model.startswith(("ft:", "text-embedding-")):
        yield model, "openai"
    elif model.startswith("embed-"):
        yield model, "cohere"
    elif path.endswith("accounts/fireworks/models"):
        yield f"accounts/fireworks/models/{name}", "fireworks"
    elif path.endswith("models"):
        # Gemini's `models/NAME`, and Vertex's `projects/.../publishers/google/models/NAME`.
        yield name, "google"
    if prefixed := _PROVIDER.fullmatch(model):
        yield prefixed[2], prefixed[1]
    if path:
        yield name, path
        yield model, "openrouter"


_Price = float | Decimal | TieredPrices | None


def _rates_of(
    per_request: float,
    fresh: _Price,
    cached: _Price,
    written: _Price,
    output: _Price,
    heard: _Price = None,
    heard_cached: _Price = None,
    spoken: _Price = None,
) -> _Rates:
    def first(*prices: _Price) -> _Tiers:
        return _tiers(next((each for each in prices if each is not None), None))

    text = first(fresh), first(cached, fresh), first(written, fresh), first(output)
    audio = first(heard, fresh), first(heard_cached, cached, heard, fresh), first(spoken, output)
    return _Rates(per_request, *text, *audio)


def _tiers(prices: _Price, per: float = 1e6) -> _Tiers:
    if not isinstance(prices, TieredPrices):
        return [(-1, float(prices or 0) / per)]
    upper = sorted(((tier.start, float(tier.price) / per) for tier in prices.tiers), reverse=True)
    return [*upper, (-1, float(prices.base) / per)]


def _rate(tiers: _Tiers, input_tokens: int) -> float:
    for start, rate in tiers:
        if input_tokens > start:
            return rate
    return 0.0
