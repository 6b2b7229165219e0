"""What a script may expect, and whether a stored value matches it. A script's values may all be text."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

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


def contains(text: str, part: object) -> bool:
    return _folded(part) in _folded(text)


def matches(found: object, wanted: object) -> bool:
    """A value must equal it, and a list's every part must appear in it. A number counts the items of a list."""
    stored = to_jsonable_python(found, fallback=str)
    match wanted:
        case None:
            return stored in (None, "", [], {})
        case {"any": list(options)}:
            return any(matches(found, [option]) for option in options)
        case Mapping():
            return isinstance(stored, dict) and all(
                key in stored and matches(stored[key], value) for key, value in wanted.items()
            )
        case [] | ():
            return matches(found, None)
        case list() | tuple():
            items = stored if isinstance(stored, list) else [stored]
            return all(any(_holds(item, part) for item in items) for part in wanted)
    if isinstance(stored, list):
        return _equals(len(stored), wanted)
    return found is not None and _equals(found, wanted)


def loosened(found: object, wanted: object) -> object:
    """A form's answers are in people's own words: text need only appear, and a list holds alternatives."""
    if isinstance(wanted, list):
        return {"any": wanted}
    return [wanted] if isinstance(found, str) and isinstance(wanted, str) else wanted


def _holds(item: object, part: object) -> bool:
    return contains(item, part) if isinstance(item, str) and part is not None else matches(item, part)


def _equals(found: object, wanted: object) -> bool:
    if isinstance(stored := to_jsonable_python(found, fallback=str), str) and _folded(stored) == _folded(
        wanted
    ):
        return True
    try:
        return TypeAdapter(type(found)).validate_python(wanted) == found
    except ValidationError:
        return False


def _folded(value: object) -> str:
    return " ".join(str(value).casefold().replace("’", "'").split())
