"""What an assistant answers from, and cites."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal, Protocol


@dataclass(frozen=True, slots=True)
class Source:
    """Something that a reply can cite. Return one, or a list of them, from a tool or in a `Lookup`."""

    label: str
    """What the citation reads, such as an employer's name."""
    text: str
    """The facts. Short, plain lines are the easiest to check: "The audit response is due 2027-03-05."."""
    url: str | None = None
    as_of: date | None = None
    kind: Literal["record", "knowledge", "web"] = "record"
    warnings: tuple[str, ...] = ()
    """Added to a reply that cites this source. One with figures is added if the reply gives the first of them."""


@dataclass(frozen=True)
class Knowledge:
    """A namespace, and how an assistant uses it. Its name alone will do if the defaults suit."""

    namespace: str
    guide: Path | None = None
    """A folder of documents. It is added to the namespace on first use, and followed as it changes."""
    must_cite: bool = False
    """Check every reply, not only those for which the model was given sources."""
    web_domains: Sequence[str] | None = None
    """Where it may search the web: "gov" is all of .gov, and an empty list is anywhere. None: never."""
    min_evidence: float | None = None
    """From 0 to 1: how well a passage must fit for guided mode to quote it. None: as the search judges."""
    see_also: int = 0
    """How many further passages guided mode lists after the one that it quotes."""
    redact: Callable[[str], str] | None = None
    """Rewrites each passage before the model or the person sees it."""
    reword: Callable[[str], str] | None = None
    """Changes a question before it is searched for, as to put the sources' words for those of the trade."""
    redact_when: Callable[[Any], bool] = lambda _: True
    """Given the settings, whether `redact` applies."""


@dataclass(frozen=True)
class Lookup:
    """What to fetch before the model runs. It can still search for anything by tool."""

    sources: Sequence[Source] = ()
    """The person's own records. They come first."""
    knowledge: bool | None = None
    """None: if they asked something."""
    web: bool | None = None
    """None: if they asked about something recent or changing."""


class Finder(Protocol):
    """`turn.finder`. Once it has been used, the model's reply is checked."""

    async def search(self, query: str) -> list[Source]: ...

    async def search_web(self, query: str) -> list[Source]: ...

    async def read_page(self, url: str) -> list[Source]: ...
