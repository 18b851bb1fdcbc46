"""Reading what OpenAI-compatible servers really send."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    Field,
    FiniteFloat,
    ValidationError,
    model_validator,
)

from ..events.parser import read_json
from ..schemas.characters import clean_json
from ..schemas.errors import Refusal, explain
from ..schemas.fields import Count
from .errors import BadReply

_Model = TypeVar("_Model", bound=BaseModel)

_THINKING = r"(?:think|thinking|thought|reasoning)"
_THINKING_START = re.compile(rf"[<\[]{_THINKING}[>\]]", re.IGNORECASE)
_THINKING_END = re.compile(rf"[<\[]/{_THINKING}[>\]]", re.IGNORECASE)
_MARK = re.compile(rf"\{{|{_THINKING_END.pattern}", re.IGNORECASE)
# What stands before and after an object that is no part of a sentence.
_OPENING = re.compile(r"(?:^|[\n:>\]]|```\w*)[\s*]*\Z")
_CLOSING = re.compile(r"[ \t\r.]*(?:\n|```|</|\Z)")
_LAYOUT = re.compile(r"\\++[nrt]?|\s")
# Models break lines inside a text.
_DECODER = json.JSONDecoder(strict=False)
_FILTERED = (
    "content_filter",
    "safety",
    "prohibited_content",
    "recitation",
    "blocklist",
    "spii",
    "refusal",
)


class Usage(BaseModel):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    cached_tokens: Count | None = Field(
        default=None, validation_alias=AliasPath("prompt_tokens_details", "cached_tokens")
    )
    cache_write_tokens: Count | None = Field(
        default=None, validation_alias=AliasPath("prompt_tokens_details", "cache_write_tokens")
    )
    total_tokens: Count | None = None
    reasoning_tokens: Count | None = Field(
        default=None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )

    @property
    def output_tokens(self) -> int | None:
        """With the reasoning, which Gemini and xAI bill but leave out of `completion_tokens`."""
        written, reasoning = self.completion_tokens, self.reasoning_tokens or 0
        if written is not None and reasoning > written:
            written += reasoning
        if self.total_tokens and self.prompt_tokens:
            return max(written or 0, self.total_tokens - self.prompt_tokens)
        return written


class _TextPart(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_TextPart] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    # Gemini's filter leaves it out.
    message: _Message | None = None
    finish_reason: str | None = None
    # OpenRouter's, from a provider that failed in the middle of its reply.
    error: None = None

    @property
    def is_filtered(self) -> bool:
        return (self.finish_reason or "").lower().startswith(_FILTERED)

    @model_validator(mode="after")
    def _is_a_reply(self) -> Self:
        if self.finish_reason == "error" or not (self.message or self.finish_reason):
            raise ValueError("it is no reply")
        return self


class Completion(BaseModel):
    choices: Annotated[list[_Choice], Field(min_length=1)]
    usage: Usage | None = None

    @property
    def text(self) -> str:
        message = self.choices[0].message or _Message()
        if isinstance(message.content, list):
            return "".join(part.text for part in message.content)
        return message.content or message.refusal or ""

    @property
    def fault(self) -> str | None:
        """Why the text is no whole answer."""
        choice = self.choices[0]
        if choice.is_filtered:
            return f"the model refused: its content filter stopped it ({choice.finish_reason})"
        if choice.message and choice.message.refusal:
            return f"the model refused: {self.text[:200]}"
        if choice.finish_reason == "length":
            return "the reply was cut off at the model's token limit"
        return None


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[FiniteFloat]


class Embeddings(BaseModel):
    data: Annotated[list[_Embedding], Field(min_length=1)]
    usage: Usage | None = None

    @property
    def vectors(self) -> list[list[float]]:
        return [each.embedding for each in sorted(self.data, key=lambda each: each.index)]

    @property
    def text(self) -> str:
        return f"{len(self.data)} vectors of {len(self.data[0].embedding)} numbers"


def _in_error(name: str, *others: str) -> Any:
    places = AliasPath("error", name), AliasPath("choices", 0, "error", name)
    return Field(default=None, validation_alias=AliasChoices(*places, *others, name))


class ErrorBody(BaseModel):
    message: Any = _in_error("message", "error", "detail")
    code: Any = _in_error("code")
    type: Any = _in_error("type")
    usage: Usage | None = None


def read_body(raw: bytes, model: type[_Model]) -> _Model | None:
    try:
        return model.model_validate_json(clean_json(raw))
    except ValidationError:
        return None


def object_in(reply: str, asked: str) -> str:
    """The JSON of the one object that a reply sets apart, after its thinking and among sentences.

    One that is inside a sentence, or that the request holds too, may quote the judged answer.
    """
    reply = reply.strip()
    found: list[tuple[str, Any]] = []
    at, is_thinking = 0, bool(_THINKING_START.match(reply))
    while mark := _MARK.search(reply, at):
        start, at = mark.span()
        if mark[0] != "{":
            found, is_thinking = [], False
            continue
        # An object is passed whole, since its own reasoning may quote a tag.
        with suppress(ValueError, RecursionError):
            value, at = _DECODER.raw_decode(reply, start)
            if _OPENING.search(reply[max(start - 80, 0) : start]) and _CLOSING.match(reply, at):
                found.append((reply[start:at], value))
    known = _LAYOUT.sub("", asked) if found and found[0][0] != reply else ""
    own = {json.dumps(value) for text, value in found if _LAYOUT.sub("", text) not in known}
    return own.pop() if len(own) == 1 and not is_thinking else reply


def read_object(text: str, model: type[_Model]) -> _Model:
    if not text:
        raise BadReply("the reply is empty")
    try:
        return model.model_validate(read_json(text.encode()))
    except Refusal:
        raise BadReply("the reply is not JSON") from None
    except ValidationError as error:
        raise BadReply(f"the reply is not as asked: {explain(error.errors())}") from None
