"""What one turn of a conversation leaves for the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field


@dataclass(frozen=True)
class Step:
    """What guided mode last asked. With `nothing`, the last reply was not its own, and no question is open."""

    kind: Literal["nothing", "greeting", "menu", "field", "which_field", "read_back", "entry", "paused"]
    form: str | None = None
    name: str | None = None
    """Of the field, or of the menu entry."""
    held: str | None = None
    """Words that may answer the field, and wait for the person to say so."""
    afresh: bool = False
    """Whether the answer replaces a list or an account instead of adding to it."""
    guesses: Mapping[str, Any] = field(default_factory=dict)
    """The values that were offered as buttons, by the id of each."""
    misses: int = 0
    """How often in a row the field has been refused an answer."""


@dataclass(frozen=True)
class PendingConsent:
    """A tool call that the person has been asked to confirm."""

    tool: str
    arguments: Mapping[str, Any]
    records: Mapping[str, int]
    """The version of each record that the question names, by its id."""
    nonce: str
    asked_at: float


@dataclass(frozen=True)
class Counts:
    """How near a person is to their rate limits."""

    windows: Mapping[str, tuple[float, int]] = field(default_factory=dict)
    """For each limit, when its period ends and the count so far."""
    heard: tuple[int, ...] = ()
    """Checksums of the last few things they said."""
    paused_until: float = 0


@dataclass(frozen=True)
class State:
    """It is stored as JSON, under the aliases."""

    memory: Mapping[str, Any] = field(default_factory=dict)
    """The assistant's own: `turn.memory`."""
    counts: Annotated[Counts, Field(alias="pace")] = Counts()
    step: Annotated[Step | None, Field(alias="guided")] = None
    consent: PendingConsent | None = None
    acknowledged: bool = False
    """Whether a customer who waits for staff has been told that their messages are saved."""

    @property
    def has_question(self) -> bool:
        return bool(self.step or self.consent)

    def asking(self, step: Step | None, consent: PendingConsent | None = None) -> Self:
        """After a reply, the person's next words answer that reply and nothing earlier."""
        return replace(self, step=step, consent=consent)

    def without_question(self) -> Self:
        return self.asking(None)

    def handed_off(self) -> Self:
        """The counts stay, since a rate limit pauses the assistant by handing off."""
        return type(self)(self.memory, self.counts)

    def taken_over(self) -> Self:
        return type(self)(self.memory)

    def joined_with(self, older: "State") -> Self:
        """For two conversations that turn out to be one."""
        return replace(self, memory={**older.memory, **self.memory})
