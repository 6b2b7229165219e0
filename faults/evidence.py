"""What the world outside the server saw. The checker holds the store against this."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple


class Channel(NamedTuple):
    name: str
    has_receipts: bool
    """Whether the provider tells of each message that it accepts. If so, it also echoes what staff type."""
    ticks: int
    """How finely it stamps a message, in parts of a second."""

    def stamp(self, at):
        return math.floor(at * self.ticks) / self.ticks


@dataclass
class Written:
    """A customer's message, or the echo of one from the business's side."""

    mid: str
    text: str
    at: float
    button: str | None = None
    is_echo: bool = False
    acknowledged_at: float | None = None


@dataclass
class Try:
    """A request to send a message, which reached the provider."""

    message_id: int
    at: float
    fault: str | None
    """What the provider did wrong, if anything."""
    arrived_at: float | None = None
    """When the customer got it. The rest is only for one that arrived."""
    text: str = ""
    buttons: list[str] = field(default_factory=list)
    receipt_acknowledged_at: float | None = None


@dataclass
class Takeover:
    """Staff had a conversation. Each change was asked for at one moment, and known to be done at a later one."""

    how: str
    asked_at: float
    done_at: float = math.inf
    hand_back_asked_at: float = math.inf
    hand_back_done_at: float = math.inf
    replies: list[str] = field(default_factory=list)
    """What the console took from staff, to send."""


@dataclass
class Trapped:
    """A process was stopped in a customer's only turn. If it was frozen, it woke after they had their reply."""

    how: str
    at: float


@dataclass
class Seen:
    """All that concerns one customer."""

    channel: Channel
    written: list[Written] = field(default_factory=list)
    tries: list[Try] = field(default_factory=list)
    received: list[Try] = field(default_factory=list)
    """The tries that arrived, in the order that they did."""
    takeover: Takeover | None = None
    trapped: Trapped | None = None


@dataclass
class Evidence:
    quiet_seconds: float
    hold_seconds: float
    customers: dict[str, Seen] = field(default_factory=dict)
    alerts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """What the alert service was told, by the id of the conversation that it names."""
    havoc: list[tuple[float, float]] = field(default_factory=list)
    """When each fault of our own processes or database began and ended."""
    statuses: Counter = field(default_factory=Counter)
    """How webhooks were answered."""
    console_statuses: Counter = field(default_factory=Counter)
