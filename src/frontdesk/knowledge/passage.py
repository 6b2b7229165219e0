"""What the library holds and what a search returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date


@dataclass(frozen=True)
class Passage:
    """A piece of a source, short enough to embed and to cite."""

    id: str
    """Unique across namespaces and workspaces; the same for as long as the passage is unchanged."""
    source: str
    """The file, URL or name that it was added under."""
    label: str
    """What a citation reads, such as "20 CFR 656.17(e)(1)(i)" or "Price list, p. 2"."""
    text: str
    url: str | None = None
    as_of: date | None = None
    title: str = ""
    """The title of its document."""
    headings: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    page: int | None = None
    metadata: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What a search can filter on, such as `language`."""
    section: str | None = None
    """Its number in a regulation or a numbered document, such as "656.17(e)(1)(i)"."""
    own_id: str | None = None
    """The id that its JSON Lines record came with."""

    @property
    def indexed_text(self) -> str:
        """The text under its title and headings, which often say what it is about."""
        return "\n".join(filter(None, [*dict.fromkeys([self.title, *self.headings]), self.text]))

    @property
    def topic(self) -> str:
        """What it is about: its heading, which in a FAQ is the question, or else its first line."""
        return " ".join(
            (self.headings[-1] if self.headings else self.text.strip().partition("\n")[0]).split()
        )

    def rewritten(self, rewrite: Callable[[str], str]) -> "Passage":
        """A copy with every wording in it passed through `rewrite`."""
        label, text, title, *headings = map(rewrite, (self.label, self.text, self.title, *self.headings))
        return replace(self, label=label, text=text, title=title, headings=tuple(headings))


@dataclass(frozen=True)
class Hit:
    """A passage that a search found."""

    passage: Passage
    score: float
    """From 0 to 1; orders the hits of one search."""
    relevant: bool = True
    """False when it is only the nearest thing in a namespace that says nothing on the query."""
    before: tuple[Passage, ...] = ()
    """The passages that precede it in its source, when neighbours were asked for."""
    after: tuple[Passage, ...] = ()
    evidence: float = 1.0
    """How well it fits, from 0 to 1 and comparable between searches. `relevant` is a cut-off on it."""


@dataclass(frozen=True)
class Closest:
    """The passages that may answer a question, likeliest first. With none, the sources have no answer."""

    hits: tuple[Hit, ...]
    sure: bool
    """Whether the first can be given as the answer."""
    score: float | None = None
    """The likeliest passage's, from 0 to 1, if the models were asked."""
