"""What one export shows to be amiss, for the answer to its sender."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from ...schemas.events import TurnCompleted
from ...schemas.limits import MOST_NAMED
from ...schemas.traces import SpanTraced
from ..notices import Cause, Notice, sentence
from ..prices import NO_OWN_PRICES, OwnPrices, price_turn
from .assembly import GRACE_SECONDS, assemble
from .trace import span_from

# A fault in the set-up shows in nearly every trace, so a few are enough.
_TRACES_TRIED = 4
_LARGEST_TRIED = 500


def preview(
    events: Sequence[SpanTraced | TurnCompleted],
) -> tuple[list[Notice], list[TurnCompleted]]:
    """The notices, and the turns that the built-in table cannot price.

    Only traces whose root is here are tried: any other may be mended by a later export.
    """
    traces: dict[str, list[SpanTraced | TurnCompleted]] = defaultdict(list)
    for event in events:
        traces[event.trace_id or ""].append(event)
    # A service may send its other requests' traces too, and that is no fault.
    has_agents = any(map(_is_of_an_agent, events))
    tried = (
        (id, spans)
        for id, spans in traces.items()
        if _has_root(spans) and (not has_agents or any(map(_is_of_an_agent, spans)))
    )
    notices, turns = [], []
    for id, whole in islice(tried, _TRACES_TRIED):
        spans = [span_from(event, 0) for event in whole]
        assembly = assemble(id, spans, complete_at=GRACE_SECONDS)
        notices += assembly.notices
        turns += [turn for turn in assembly.turns if price_turn(turn, NO_OWN_PRICES)]
    return notices, turns


def unpriced(turns: Sequence[TurnCompleted], prices: OwnPrices) -> list[Notice]:
    return [
        Notice(Cause.NO_PRICE, t.agent, model) for t in turns for model in price_turn(t, prices)
    ]


def advice(notices: Sequence[Notice]) -> str:
    told = ". ".join(sentence(*each) for each in Counter(notices).most_common(MOST_NAMED))
    return told and f"In a sample of this export, unless others hold more of its traces: {told}"


def _has_root(spans: list[SpanTraced | TurnCompleted]) -> bool:
    parents = (getattr(span, "parent_span_id", None) for span in spans)
    return len(spans) <= _LARGEST_TRIED and not all(parents)


def _is_of_an_agent(event: SpanTraced | TurnCompleted) -> bool:
    return getattr(event, "role", "agent") in ("agent", "workflow", "model")
