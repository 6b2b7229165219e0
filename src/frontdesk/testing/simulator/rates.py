"""Rate limits, as a provider counts them."""

from collections import deque
from typing import Literal


class Rates:
    """A limit a second for the account, and for each customer one message an `interval` after a `burst`."""

    def __init__(self, *, interval: float, burst: int) -> None:
        self._interval = interval
        self._burst = burst
        self._recent: deque[float] = deque()
        self._rested_at: dict[str, float] = {}

    def count(self, customer: str, now: float, per_second: int) -> Literal["account", "customer"] | None:
        """Count a message, or name the limit that it would break."""
        while self._recent and self._recent[0] <= now - 1:
            self._recent.popleft()
        if len(self._recent) >= per_second:
            return "account"
        rested_at = max(self._rested_at.get(customer, 0), now) + self._interval
        if rested_at - now > self._burst * self._interval:
            return "customer"
        self._recent.append(now)
        self._rested_at[customer] = rested_at
        return None
