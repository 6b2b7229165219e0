"""Ending a turn of guided mode early, when the assistant's own code has settled the reply."""

from collections.abc import Awaitable
from typing import TypeVar

from frontdesk.core.turn import Turn

T = TypeVar("T")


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
