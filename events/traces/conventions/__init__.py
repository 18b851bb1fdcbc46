"""One reader for each convention. Together they turn a span's attributes into fields."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from ..values import plain
from . import (
    crewai,
    dspy,
    genai,
    general,
    google_adk,
    langchain,
    litellm,
    llamaindex,
    mastra,
    openai_agents,
    openinference,
    openllmetry,
    own,
    pydantic_ai,
    spring_ai,
    strands,
    vercel,
)
from .base import Fields

_CONVENTIONS = [
    each.CONVENTION
    for each in (
        own,
        genai,
        openinference,
        llamaindex,
        openai_agents,
        openllmetry,
        langchain,
        pydantic_ai,
        strands,
        vercel,
        crewai,
        dspy,
        google_adk,
        litellm,
        mastra,
        spring_ai,
        general,
    )
]
_NAMES = [
    (attribute, field)
    for each in _CONVENTIONS
    for field, attributes in each.names.items()
    for attribute in attributes
]
_FIELD_OF = {attribute: (field, rank) for rank, (attribute, field) in enumerate(_NAMES)}
_GROUPS = {
    prefix: field
    for each in _CONVENTIONS
    for field, prefixes in each.groups.items()
    for prefix in prefixes
}
_SCOPES = {scope for each in _CONVENTIONS for scope in each.scopes}
_LONGEST_KEY = 1000
# One such event comes for each token of a stream.
_CHUNK = "gen_ai.content.completion.chunk"


def read_span(span: Span, scope: str) -> Fields:
    fields = _named(span.attributes)
    fields["name"], fields["scope"] = span.name, scope
    if span.dropped_attributes_count:
        _drop_cut_messages(fields)
    if span.events:
        events = (each for each in span.events if each.name != _CHUNK)
        fields["events"] = [(each.name, _named(each.attributes, True)) for each in events]
    if span.status.code == Status.STATUS_CODE_ERROR:
        fields["failure"] = span.status.message
    return _refined(fields)


def read_resource(attributes: Iterable[KeyValue]) -> Fields:
    return _refined(_named(attributes) | {"name": "", "scope": ""})


def _drop_cut_messages(fields: Fields) -> None:
    """An SDK keeps only so many attributes. Python's drops the earliest, and most the latest.

    A list is known to have its end, the question, if its start is lost or its reply is not.
    """
    for asked, answered in (("flat_input", "flat_output"), ("old_input", "old_output")):
        has_start = any(key.startswith("0.") for key in fields.get(asked, ()))
        if has_start and answered not in fields:
            del fields[asked]


def _refined(fields: Fields) -> Fields:
    names = fields.keys()
    for marks, refine in _refiners_of(fields["scope"] if fields["scope"] in _SCOPES else ""):
        if not names.isdisjoint(marks):
            refine(fields)
    return fields


@cache
def _refiners_of(scope: str) -> list[tuple[tuple[str, ...], Callable[[Fields], None]]]:
    fitting = (each for each in _CONVENTIONS if not each.scopes or scope in each.scopes)
    return [(each.marks, each.refine) for each in fitting if each.refine]


def _named(attributes: Iterable[KeyValue], with_rest: bool = False) -> Fields:
    """Only the attributes that a reader knows are decoded, unless the `rest` is asked for."""
    fields: Fields = {}
    ranks: dict[str, int] = {}
    for attribute in attributes:
        key = attribute.key
        if known := _FIELD_OF.get(key):
            field, rank = known
            if field not in ranks or rank <= ranks[field]:
                value = attribute.value
                if (found := value.string_value or value.int_value or plain(value)) is not None:
                    fields[field], ranks[field] = found, rank
        elif group := len(key) <= _LONGEST_KEY and _group_of(key):
            fields.setdefault(group[0], {})[group[1]] = plain(attribute.value)
        elif with_rest:
            fields.setdefault("rest", {})[key] = plain(attribute.value)
    return fields


@lru_cache(maxsize=4096)
def _group_of(key: str) -> tuple[str, str] | None:
    """The field that gathers this attribute, and its key there."""
    found = (prefix for prefix in _GROUPS if key.startswith(prefix))
    return next(((_GROUPS[prefix], key.removeprefix(prefix)) for prefix in found), None)
