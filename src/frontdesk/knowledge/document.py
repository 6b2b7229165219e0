"""A source after conversion: the same shape whatever its format was."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby

from frontdesk.core.errors import FrontdeskError

# Ordinary files of these sizes can be read in 1 GB of memory. Markup takes about 16 times its size.
_MOST_MEGABYTES = {
    **dict.fromkeys((".md", ".markdown", ".txt", ".html", ".htm"), 40),
    **dict.fromkeys((".csv", ".tsv", ".jsonl"), 100),
    **dict.fromkeys((".pdf", ".docx", ".pptx", ".xlsx", ".xlsm", ".xls", ".ods"), 200),
}
SUFFIXES = tuple(_MOST_MEGABYTES)
MAX_FETCHED_BYTES = 20_000_000
MAX_TAGS = 1_000_000
ENCRYPTED = "it is encrypted; save a copy without the password"


class Unreadable(FrontdeskError):
    """A source cannot be added. The message says why."""


def check_tags(count: int) -> None:
    if count > MAX_TAGS:
        raise Unreadable(f"it has more than {MAX_TAGS:,} tags of markup; split it")


def listed(numbers: Iterable[int]) -> str:
    """Such as "2, 5-9"."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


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
    left_out: tuple[str, ...] = ()
    """What part of the source was not read, for whoever added it."""
