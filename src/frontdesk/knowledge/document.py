"""A source after conversion: the same shape whatever its format was."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from frontdesk.core.errors import FrontdeskError

# Ordinary files of these sizes can be read in 1 GB of memory. Markup takes about 16 times its size.
_MOST_MEGABYTES = {
    **dict.fromkeys((".md", ".markdown", ".txt", ".html", ".htm"), 40),
    **dict.fromkeys((".csv", ".tsv", ".jsonl"), 100),
    **dict.fromkeys((".pdf", ".docx", ".xlsx"), 200),
}
SUFFIXES = tuple(_MOST_MEGABYTES)
MAX_FETCHED_BYTES = 20_000_000


class Unreadable(FrontdeskError):
    """A source cannot be added. The message says why."""


def check_size(size: int, suffix: str) -> None:
    if size > (most := _MOST_MEGABYTES.get(suffix, max(_MOST_MEGABYTES.values()))) * 10**6:
        raise Unreadable(f"it is larger than {most} MB, the most for this kind of file; split it")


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
