"""What the world outside the server saw. The checker holds the store against this."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass
class Written:
    """A customer's message, or the echo of one by staff."""

    mid: str
    text: str
    at: float
    button: str | None = None
    by_staff: bool = False
    acknowledged_at: float | None = None


@dataclass
class Received:
    """A message that the provider accepted for a customer."""

    key: str
    text: str
    buttons: list[str]
    at: float
    echo_acknowledged_at: float | None = None


@dataclass
class Stop:
    """A process was stopped in a customer's only turn. If it was frozen, it woke after they had their reply."""

    how: str
    at: float


@dataclass
class Evidence:
    quiet_seconds: float
    hold_seconds: float
    written: dict[str, list[Written]] = field(default_factory=lambda: defaultdict(list))
    received: dict[str, list[Received]] = field(default_factory=lambda: defaultdict(list))
    alerts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Their titles."""
    stops: dict[str, Stop] = field(default_factory=dict)
    """All four are by customer."""
    statuses: Counter = field(default_factory=Counter)
    """How webhooks were answered."""
