"""What a script may expect."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from frontdesk.core.errors import FrontdeskError

Texts = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
Fields = dict[str, Any]


class ScriptError(FrontdeskError):
    """A script is written wrongly. That is no verdict on the assistant."""

    def __init__(self, message: str, *key: str | int) -> None:
        super().__init__(message)
        self.key = key
        """Where it is, within an `expect`."""


class Expect(BaseModel):
    """Only the keys that are given are checked. Any other key names a record type, or a field of the main one."""

    model_config = ConfigDict(extra="allow", frozen=True)

    reply: Texts = []
    not_in_reply: Texts = []
    replies: int = 0
    buttons: Texts = []
    said: Texts = []
    never_said: Texts = []
    language: str = ""
    handoff: bool = False
    handoff_reason: str | None = None
    emergency: str | None = None
    follow_ups: int = 0
    alerts: int = 0
    tools: Texts = []
    effects: Texts = []
    records: list[Fields] = []
    slots: Fields = {}
    not_in_records: Texts = []
    checks: Texts = []
    """For a reader to judge."""
