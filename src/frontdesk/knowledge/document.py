"""A source after conversion: the same shape whatever its format was."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from frontdesk.core.errors import FrontdeskError

SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm", ".pdf", ".docx", ".csv", ".tsv", ".xlsx", ".jsonl")
MAX_BYTES = 200_000_000
TOO_LARGE = f"it is larger than {MAX_BYTES // 10**6} MB"
MAX_FETCHED_BYTES = 20_000_000


class Unreadable(FrontdeskError):
    """A source cannot be added. The message says why."""


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, or a paragraph, list or table in Markdown."""

    text: str
    level: int = 0
    """1 to 6 for a heading."""
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Document:
    blocks: list[Block]
    title: str = ""
    label: str = ""
    """What its citations begin with, if not the title."""
    url: str | None = None
    as_of: date | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    own_id: str | None = None
    """The id of a JSON Lines record."""
    source: str | None = None
    """The source that a JSON Lines record names."""
    scanned_pages: tuple[int, ...] = ()
    """Pages that are only a picture, and so were not read."""
