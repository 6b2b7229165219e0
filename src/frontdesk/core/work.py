"""What there is to do, as the store tells a dispatcher."""

from typing import Literal, NamedTuple

Lane = Literal["turn", "send", "job"]
"""Lanes run side by side, so that a slow model holds up neither a safety text nor an alert."""


class Work(NamedTuple):
    lane: Lane
    id: str
    """Of the conversation or, in the job lane, of the job."""


class Wake(NamedTuple):
    work: Work
    at: float
