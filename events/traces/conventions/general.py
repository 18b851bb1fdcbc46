"""What any span may say: its user, session, feature flags, metadata and failure."""

import re
from itertools import islice
from urllib.parse import unquote

from ....schemas.fields import MAX_ID_CHARACTERS, MAX_MAP_ENTRIES
from ..values import agreed_variants, as_mapping, as_text
from .base import Convention, Fields

_METADATA = {
    "user_id": ("user_id", "userId"),
    "group_id": ("group_id", "groupId"),
    "guest_id": ("guest_id", "guestId"),
    "thread_id": ("session_id", "sessionId", "thread_id", "threadId"),
    "experiment": ("experiment",),
    "variant": ("variant",),
    "shadow_of": ("shadow_of", "shadowOf"),
}
# Frameworks steer by exceptions, which instrumentations record as errors.
_STATUS_OF = {
    **dict.fromkeys(("GraphInterrupt", "NodeInterrupt", "GraphDrained"), "interrupted"),
    **dict.fromkeys(("ApprovalRequired", "CallDeferred", "WaitingForEvent"), "interrupted"),
    **dict.fromkeys(("CancelledError", "GeneratorExit", "AbortError"), "cancelled"),
    "ParentCommand": "ok",
}
_EXCEPTION = re.compile(r"[\w.]+(?=[:(\[]|$)")


def _refine(fields: Fields) -> None:
    metadata = as_mapping(fields.get("metadata")) | fields.get("flat_metadata", {})
    flags = _evaluations(fields["events"]) if "events" in fields else []
    # A flag that the turn happened to evaluate says less than a variant that it names.
    is_asked = len(flags) == 1 and metadata.get("variant") in (None, "")
    _read_flag(flags[0] | fields if is_asked else fields, fields)
    if metadata:
        _read_metadata(fields, metadata)
    if flags or "experiments" in metadata or _flag_adds_an_experiment(fields):
        _read_experiments(fields, [*flags, fields], as_mapping(metadata.get("experiments")))
    if variables := fields.get("prompt_variables") or fields.get("template_variables"):
        fields.setdefault("variables", as_mapping(variables))
    if "failure" in fields:
        _read_failure(fields)
    # OpenInference records LangGraph's pause on a span that it calls successful.
    elif "events" in fields and _status_of(_thrown(fields).get("exception.type")) == "interrupted":
        fields.setdefault("status", "interrupted")


def _evaluations(events: list[tuple[str, Fields]]) -> list[Fields]:
    flags = {
        (as_text(each["flag"]), as_text(each["flag_variant"])): each
        for name, each in events
        if name.startswith("feature_flag") and "flag" in each and "flag_variant" in each
    }
    return list(flags.values())


def _flag_adds_an_experiment(fields: Fields) -> bool:
    """Most often a span's flag has just become its experiment and variant."""
    if "flag" not in fields:
        return False
    named = fields["experiment"], fields.get("variant")
    return "flag_version" in fields or named != (fields["flag"], fields.get("flag_variant"))


def _read_experiments(fields: Fields, flags: list[Fields], listed: Fields) -> None:
    named = agreed_variants(pair for flag in flags for pair in _variants_of(flag))
    named |= listed | as_mapping(fields.get("experiments"))
    # A flag's value may be any text, and one that is no label must not cost the others.
    fitting = (
        pair
        for pair in named.items()
        if all(
            type(each) in (str, int) and 0 < len(str(each)) <= MAX_ID_CHARACTERS for each in pair
        )
    )
    fields["experiments"] = dict(islice(fitting, MAX_MAP_ENTRIES)) or None
    if len(sets := {as_text(flag["flag_set"]) for flag in flags if flag.get("flag_set")}) == 1:
        fields["flag_set"] = sets.pop()


def _variants_of(flag: Fields) -> list[tuple[str, str]]:
    """The version of one of our own flags lists the ids of all its variants, its set's first."""
    if "flag" not in flag or "flag_variant" not in flag:
        return []
    variant = as_text(flag["flag_variant"])
    if version := flag.get("flag_version"):
        ids = (id.partition("/") for id in as_text(version).split(" "))
        listed = [(unquote(id), unquote(label)) for id, _, label in ids]
        if listed[0] == (flag.get("flag_set"), variant):
            return listed
    return [(as_text(flag["flag"]), variant)]


def _read_flag(flag: Fields, fields: Fields) -> None:
    if "flag_variant" in flag:
        fields.setdefault("variant", as_text(flag["flag_variant"]))
    if "flag" in flag:
        fields.setdefault("experiment", flag["flag"])
        fields["flag_set"] = flag.get("flag_set")


def _read_metadata(fields: Fields, metadata: Fields) -> None:
    for field, names in _METADATA.items():
        for name in names:
            if metadata.get(name) not in (None, "") and fields.get(field) in (None, ""):
                fields[field] = metadata[name]
    # Metadata is handed down to every span, so it must not rename an agent inside.
    if "agent" in metadata and fields.get("role") != "agent":
        fields.setdefault("agent", metadata["agent"])


def _read_failure(fields: Fields) -> None:
    thrown = _thrown(fields)
    kind = thrown.get("exception.type") or fields.get("error_type")
    told = fields["failure"] or thrown.get("exception.message") or kind
    if fields.setdefault("status", _status_of(kind) or _status_of(told) or "error") == "error":
        fields.setdefault("error", told)


def _thrown(fields: Fields) -> Fields:
    events = fields.get("events", ())
    return [{}, *(each.get("rest", {}) for name, each in events if name == "exception")][-1]


def _status_of(exception: object) -> str | None:
    name = _EXCEPTION.match(str(exception))
    return _STATUS_OF.get(name[0].rpartition(".")[2]) if name else None


CONVENTION = Convention(
    names={
        "user_id": ("user.id", "enduser.id", "enduser.pseudo.id"),
        "thread_id": ("session.id",),
        "environment": ("deployment.environment.name", "deployment.environment"),
        "service": ("service.name",),
        "flag": ("feature_flag.key",),
        "flag_set": ("feature_flag.set.id",),
        "flag_version": ("feature_flag.version",),
        "flag_variant": (
            "feature_flag.result.variant",
            "feature_flag.variant",
            "feature_flag.result.value",
        ),
        "metadata": ("metadata",),
        "error_type": ("error.type",),
    },
    groups={"flat_metadata": ("metadata.", "langsmith.metadata.")},
    refine=_refine,
    marks=(
        *("flag", "flag_variant", "events", "failure", "metadata", "flat_metadata"),
        *("prompt_variables", "template_variables"),
    ),
)
