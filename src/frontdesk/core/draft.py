"""Everything a turn means to do, apart from its record changes. Nothing here happens before the commit."""

from dataclasses import dataclass, field
from typing import Any

from frontdesk.core.clock import HOUR
from frontdesk.core.messages import Choice, Link, Schedule
from frontdesk.core.sources import Source

_STALE_AFTER = 3 * HOUR


@dataclass(frozen=True)
class Alert:
    """A plain-text message to staff."""

    title: str
    body: str = ""
    of_hazard: bool = False


@dataclass(frozen=True)
class Handoff:
    reason: str
    details: str = ""


@dataclass(frozen=True)
class Timer:
    name: str
    due_at: float
    data: dict[str, Any] = field(default_factory=dict)
    follow_up: bool = False
    """A nudge: cancelled by a reply, a handoff, a takeover or STOP, and dropped when stale."""
    expires_at: float | None = None

    @property
    def schedule(self) -> Schedule:
        stale_at = self.due_at + _STALE_AFTER if self.follow_up else None
        return Schedule(self.due_at, self.expires_at or stale_at, self.follow_up)


@dataclass(frozen=True)
class Effect:
    """A call to the outside world, made after the commit."""

    name: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Consent:
    """A tool call that waits for the person's yes."""

    tool: str
    arguments: dict[str, Any]
    records: tuple[str, ...]
    """The ids of the records that it names."""
    nonce: str


@dataclass
class Draft:
    said: list[str] = field(default_factory=list)
    """Fixed text. If there is any, the model's own reply is not used."""
    notices: list[str] = field(default_factory=list)
    """Those of `said` that leave room for the model's answer ahead of them: a read-back or a handoff notice."""
    postscripts: list[str] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    """What the marks [1], [2] in the reply stand for."""
    silent: bool = False
    consent: Consent | None = None
    handoff: Handoff | None = None
    opted_out: bool | None = None
    form_id: str | None = None
    """The form that guided mode should turn to."""
    alerts: list[Alert] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    timers: dict[str, Timer | None] = field(default_factory=dict)
    """By name. None cancels."""

    def copy(self) -> "Draft":
        values: list[Any] = [
            each.copy() if type(each) in (list, dict) else each for each in vars(self).values()
        ]
        return Draft(*values)
