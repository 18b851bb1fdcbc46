"""From a dataset's records to its cases."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ..schemas.errors import Refusal
from ..schemas.results.judgments import Sample
from .answers import as_answer, has_alternatives
from .cells import TableText, as_object, as_objects, as_text, as_texts, structured, written_out
from .chats import as_messages, is_chat, is_message, messages_in, read_chat
from .columns import Columns
from .names import manual_name, own_field
from .records import Record
from .shapes import UNUSED, Cells, Pick

MAX_CASES = 100_000

_TOTALS = ("total", "total:", "totals", "grand total")
_CHAT_START = re.compile(r"""\s*\[\s*\{\s*["'](?:role|content)["']""")


def _as_tool_calls(value: Any) -> list[dict[str, Any]] | None:
    calls = as_objects(value)
    if not all(isinstance(each.get("name"), str) for each in calls or ()):
        raise ValueError("must be a list of {name, arguments, result, error}")
    return calls


_READERS: dict[str, Callable[[Any], Any]] = {
    "contexts": as_texts,
    "reference_contexts": as_texts,
    "history": as_messages,
    "variables": as_object,
    "tool_calls": _as_tool_calls,
}


@dataclass
class Dataset:
    cases: list[Sample] = field(default_factory=list)
    # The column that each field of a Sample was taken from.
    sources: dict[str, str] = field(default_factory=dict)
    # The columns that were not used, some with the reason.
    ignored: list[str] = field(default_factory=list)
    # The fields that came under another tool's name, or that format 1 did not read.
    guessed: set[str] = field(default_factory=set)
    # Each case as format 1 read it: by the columns' own names, with no cell opened.
    former: list[Sample] = field(default_factory=list)

    @property
    def fields(self) -> set[str]:
        return set(self.sources)

    @property
    def named_sources(self) -> dict[str, str]:
        """By the names that the manual gives the columns."""
        return {manual_name(name): path for name, path in self.sources.items()}


def read_cases(records: Iterable[Record], columns: Columns | None = None) -> Dataset:
    reader = _Reader(columns or Columns())
    for place, cells in records:
        try:
            reader.add(place, cells)
        except ValueError as error:
            raise Refusal(f"{place}: {error}") from None
    return reader.finish()


class _Reader:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._dataset = Dataset()
        self._rows: list[dict[str, Any]] = []
        self._names: dict[str, None] = {}
        self._paths: set[str] = set()
        # Why a field that was only guessed is left out of every case.
        self._given_up: dict[str, str] = {}
        # By column, the first case that has more right answers than the one taken.
        self._alternatives: dict[str, str] = {}

    def add(self, place: str, cells: Cells) -> None:
        found = self._columns.pick(cells)
        picks = [each for each in found if each.field != UNUSED]
        self._names |= dict.fromkeys(str(name or "").strip() for name, _ in cells)
        self._names |= {each.path: None for each in found if each.field == UNUSED}
        values = self._read(place, picks, _is_plain(cells, picks))
        if cells and "input" not in values and not self._rows:
            raise self._columns.missing(name for name, _ in cells)
        if str(values.get("input")).lower() in _TOTALS and not values.get("output"):
            raise Refusal(f"{place} is a row of totals, not a case: remove it")
        if values.get("input"):
            self._rows.append(values)
            self._dataset.former.append(_former(cells, picks, values))
        elif (cells and not picks) or any(map(_says_something, picks)):
            raise Refusal(f"{place} has no question")
        if len(self._rows) > MAX_CASES:
            raise Refusal(f"it has more than {MAX_CASES:,} cases: split it")

    def finish(self) -> Dataset:
        dataset = self._dataset
        if not self._rows:
            raise Refusal("it has no cases")
        if unfound := self._columns.unfound(dataset.sources):
            raise Refusal(f"no case has the column {unfound[0]}")
        for name in self._given_up:
            dataset.sources.pop(name, None)
        dataset.cases = [
            Sample(**{name: each for name, each in values.items() if name in dataset.sources})
            for values in self._rows
        ]
        unused = (name for name in self._names if name and not self._is_used(name))
        # What changes a score comes first, since only so many are printed.
        dataset.ignored = [*self._given_up.values(), *self._alternatives.values(), *unused]
        return dataset

    def _read(self, place: str, picks: list[Pick], is_plain: bool) -> dict[str, Any]:
        values: dict[str, Any] = {}
        paths: dict[str, str] = {}
        for pick in (each for found in picks for each in _opened(found, picks)):
            name = pick.field
            self._paths.add(pick.path)
            try:
                value = _converted(pick)
                if value and values.get(name) and value != values[name]:
                    choose = f"choose with --column {manual_name(name)}=…"
                    advice = "keep one of them" if pick.is_certain else choose
                    raise ValueError(f"{paths[name]} and {pick.path} mean the same; {advice}")
            except ValueError as error:
                if pick.is_certain or name == "input" or not is_plain:
                    raise
                self._given_up.setdefault(name, f"{pick.path} ({place}: {error})")
                continue
            if has_alternatives(pick):
                note = f"all but the first answer in {pick.path} (as in {place})"
                self._alternatives.setdefault(pick.path, note)
            if not values.get(name):
                values[name], paths[name] = value, pick.path
                self._dataset.sources.setdefault(name, pick.path)
                if not pick.is_certain:
                    self._dataset.guessed.add(name)
        return values

    def _is_used(self, name: str) -> bool:
        # A column may be a part of a path: `input` of input.question, or `input_question`.
        parts = {part.lower() for path in self._paths for part in (path, *path.split("."))}
        return name.lower() in parts or name.lower().replace("_", "s.", 1) in parts


def _is_plain(cells: Cells, picks: list[Pick]) -> bool:
    """A file with its question as text under our own name is never refused for a guess."""
    questions = [cell for name, cell in cells if own_field(name) == "input"]
    questions += [each.value for each in picks if each.field == "input" and each.is_certain]
    return any(isinstance(each, str) for each in questions)


def _says_something(pick: Pick) -> bool:
    try:
        return bool(_converted(pick))
    except ValueError:
        return True


def _former(cells: Cells, picks: list[Pick], values: dict[str, Any]) -> Sample:
    certain: dict[str, Any] = {e.field: values.get(e.field) for e in picks if e.is_certain}
    for name, cell in cells:
        if isinstance(cell, TableText) and (own := own_field(name)) in ("input", "reference"):
            certain[own] = as_text(cell)
    return Sample(**certain)


def _opened(pick: Pick, picks: list[Pick]) -> list[Pick]:
    """A question that is a chat also gives the history and the answer, unless a column does."""
    if pick.field != "input":
        return [pick]
    chat: Any = pick.value
    if isinstance(chat, str):
        # Under our own name, a chat that a table holds has been opened already.
        is_text = own_field(pick.path) if isinstance(chat, TableText) else pick.is_certain
        chat = chat if is_text else messages_in(written_out(chat))
        if not (is_text or chat) and _CHAT_START.match(pick.value):
            raise ValueError(f"{pick.path} starts like a chat but is no whole list of messages")
    else:
        chat = [chat] if is_message(chat) else structured(chat)
    if not (isinstance(chat, list) and is_chat(chat)):
        return [pick]
    others = {each.field for each in picks} - {"input"}
    try:
        fields = read_chat(chat).items()
    except ValueError as error:
        raise ValueError(f"{pick.path} {error}") from None
    return [Pick(name, pick.path, each, False) for name, each in fields if name not in others]


def _converted(pick: Pick) -> Any:
    try:
        if pick.field in ("output", "reference"):
            return as_answer(pick)
        return _READERS.get(pick.field, as_text)(pick.value)
    except ValueError as error:
        raise ValueError(f"{pick.path} {error}") from None
