"""The body of /assignments/resolve."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from ..fields import MAX_MAP_ENTRIES, Id, NullIsDefault, OptionalId, is_placeholder
from .rollouts import Attributes


class Question(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, loc_by_alias=False)

    user_id: Id
    group_id: OptionalId = None
    guest_id: OptionalId = None
    agent: Id
    attributes: Annotated[Attributes, NullIsDefault] = {}
    environment: OptionalId = None
    enrol_in: list[Id] | None = Field(
        default=None,
        fail_fast=True,
        description="The only experiments that a new user may enter: those that the caller will"
        " serve them even if this answer is late. By default, any. "
        "With it, the answer has `draws`.",
    )
    served: Annotated[dict[Id, Id], NullIsDefault] = Field(
        default={},
        max_length=MAX_MAP_ENTRIES,
        description="The variants that the caller drew by itself and has served. A new user"
        " keeps them.",
    )

    @model_validator(mode="before")
    @classmethod
    def _a_guest_needs_no_other_id(cls, body: Any) -> Any:
        if isinstance(body, dict) and body.get("userId", body.get("user_id")) in (None, ""):
            guest_id = body.get("guestId", body.get("guest_id"))
            return body | {"userId": guest_id} if guest_id else body
        return body

    @model_validator(mode="after")
    def _drop_placeholders(self) -> Self:
        if self.group_id and is_placeholder(self.group_id):
            self.group_id = None
        if self.guest_id and not is_placeholder(self.guest_id) and is_placeholder(self.user_id):
            self.user_id = self.guest_id
        if self.guest_id and (self.guest_id == self.user_id or is_placeholder(self.guest_id)):
            self.guest_id = None
        return self
