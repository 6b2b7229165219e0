"""What a record's private link shows."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Page:
    """Plain text throughout, in the turn's language."""

    title: str
    subtitle: str = ""
    status: str = ""
    facts: Sequence[tuple[str, str]] = ()
    photos: Sequence[str] = ()
    """Media ids. They are shown without their metadata."""
    notes: Sequence[str] = ()
