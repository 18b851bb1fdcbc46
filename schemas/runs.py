"""A turn on its way into Postgres. It has the event's fields, at a fraction of a model's cost."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from .events import Event, Message, TurnCompleted

_SCALARS = {"str": str, "int": int, "float": float, "bool": bool}
_BOUNDS = ("min_length", "max_length", "ge", "le", "lt")


def _plain_type(schema: Any) -> Any:
    """The JSON that a pydantic core schema takes unchanged. Of other parts, only null."""
    bounds = msgspec.Meta(**{name: schema[name] for name in _BOUNDS if name in schema})
    match schema["type"]:
        # A turn's validators of these kinds only take in what would otherwise be refused.
        case "default" | "function-before" | "function-wrap":
            return _plain_type(schema["schema"])
        case "nullable":
            return (inner := _plain_type(schema["schema"])) and inner | None
        case "literal":
            return Literal[*schema["expected"]]
        case "list" if items := _plain_type(schema["items_schema"]):
            return Annotated[list[items], bounds]
        case "dict" if values := _plain_type(schema["values_schema"]):
            return Annotated[dict[_plain_type(schema["keys_schema"]), values], bounds]
        # A history is most of a conversation's turn. Its validator only takes in a null text.
        case "model" if schema["cls"] is Message:
            role = _plain_type(schema["schema"]["fields"]["role"]["schema"])
            return msgspec.defstruct("Message", [("role", role), ("content", str)], gc=False)
        case kind if kind in _SCALARS:
            return Annotated[_SCALARS[kind], bounds]
    return None


def _fields() -> list[Any]:
    schema: Any = TurnCompleted.__pydantic_core_schema__
    while "fields" not in schema:
        schema = schema["schema"]
    return [
        (
            name,
            float | str | None if name == "time" else _plain_type(field["schema"]),
            field["schema"].get("default", msgspec.NODEFAULT),
        )
        for name, field in schema["fields"].items()
    ]


if TYPE_CHECKING:

    class Run(TurnCompleted):
        time: datetime  # pyright: ignore[reportIncompatibleVariableOverride, reportGeneralTypeIssues]
        # Its experiment does not count it.
        outside: bool = False
        # A copy of a turn, as another of its experiments than the oldest sees it.
        is_repeat: bool = False

else:
    Run = msgspec.defstruct(
        "Run",
        [*_fields(), *((name, Literal[False], False) for name in ("outside", "is_repeat"))],
        module=__name__,
        kw_only=True,
        forbid_unknown_fields=True,
        gc=False,
    )

# What the worker stores.
Stored = Event | Run

_NAMES = {*TurnCompleted.model_fields, "outside"}


def run_of(turn: TurnCompleted | Mapping[str, Any]) -> Run:
    """Of an event that has its time, or of some columns of a stored run."""
    if isinstance(turn, TurnCompleted):
        return Run(**vars(turn))
    return Run(**{name: turn[name] for name in _NAMES.intersection(turn)})


def repeats_of(run: Run) -> Iterator[Run]:
    """The turn as each of its further experiments sees it."""
    for experiment, variant in (run.experiments or {}).items():
        if experiment != run.experiment:
            repeat = run.__copy__()
            repeat.experiment, repeat.variant, repeat.epoch = experiment, variant, None
            repeat.is_repeat = True
            yield repeat
