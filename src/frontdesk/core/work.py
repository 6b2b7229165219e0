"""What there is to do, as the store tells a dispatcher."""

from typing import Literal, NamedTuple

Lane = Literal["turn", "send", "job"]
"""A conversation's lanes run side by side, so that a slow model holds up neither a safety text nor an alert."""


class Work(NamedTuple):
    lane: Lane
    conversation_id: str


class Wake(NamedTuple):
    work: Work
    at: float
