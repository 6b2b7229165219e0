"""Where guided mode is, from one turn to the next."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal, TypeVar

from frontdesk.core.turn import Turn

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """What guided mode last asked. With `nothing`, the last reply was not its own, and it takes no answer."""

    kind: Literal["nothing", "greeting", "menu", "field", "which_field", "read_back", "entry", "paused"]
    form: str | None = None
    name: str | None = None
    """Of the field, or of the menu entry."""
    held: str | None = None
    """Words that may answer the field, and wait for the person to say so."""
    afresh: bool = False
    """Whether the answer replaces a list or an account instead of adding to it."""


class Ended(BaseException):
    """The assistant's own code has settled the reply, so nothing more is asked. No error: it undoes nothing."""


async def unless_it_ends(turn: Turn, code: Awaitable[T], *, may_speak: bool = False) -> T:
    """Await an assistant's code. Raises `Ended` if that hands off, falls silent or says something."""
    paragraphs = len(turn.draft.said)
    result = await code
    draft = turn.draft
    if draft.handoff or draft.silent or draft.opted_out or (len(draft.said) > paragraphs and not may_speak):
        raise Ended
    return result
