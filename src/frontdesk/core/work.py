"""What there is to do, as the store tells a dispatcher."""

from typing import Literal, NamedTuple

Lane = Literal["turn", "send", "safety", "job"]
"""Lanes run side by side, so that neither a slow model nor a stuck reply holds up a safety text or an alert."""


class Work(NamedTuple):
    lane: Lane
    id: str
    """Of the conversation or, in the job lane, of the job."""


class Wake(NamedTuple):
    work: Work
    at: float
