"""A price that the operator gives, which beats the built-in table's."""

from typing import Annotated

from pydantic import Field

from ..fields import Id
from .strict import Strict

_Rate = Annotated[float, Field(ge=0, le=1_000_000)]


class PriceSpec(Strict):
    """Dollars per million tokens. A cache or audio rate that is left out is that of text."""

    model: Id
    input: _Rate
    output: _Rate
    cached: _Rate | None = None
    cache_write: _Rate | None = None
    audio_input: _Rate | None = None
    audio_output: _Rate | None = None
