"""Spacing sends to stay inside a provider's rate limits. It only says when: nothing waits here."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

_CLOCK_SKEW = 2


@dataclass(frozen=True, slots=True)
class Rate:
    interval: float
    """Seconds between sends, in the long run."""
    burst: int = 1
    """How many may go at once after a rest."""

    def next_at(self, rested_at: float) -> float:
        return rested_at - (self.burst - 1) * self.interval

    def split(self, ways: int) -> "Rate":
        return Rate(self.interval * ways, max(self.burst // ways, 1))


class Pacer:
    """The limits of one channel, as this process counts them. Set them a little under the provider's own."""

    def __init__(self, *, overall: Rate = Rate(0), per_customer: Rate = Rate(0)) -> None:
        self._rates = overall, per_customer
        self.share_with(1)
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._asked_at = 0.0
        self._rested_at = 0.0
        """Counting the places given out, where `_sent_rested_at` counts the sends."""
        self._sent_rested_at = 0.0
        self._customers_rested_at: OrderedDict[str, float] = OrderedDict()
        self._places: dict[str, float] = {}
        self._quota: int | None = None
        self._left = 0
        self._minute = 0

    def share_with(self, processes: int) -> None:
        """Keep to one process's part of the limits."""
        self._overall, self._per_customer = (rate.split(processes) for rate in self._rates)

    def admit(self, address: str, now: float, *, is_safety_text: bool) -> float | None:
        """Count a send, or give the time to ask again. A safety text never waits."""
        with self._lock:
            if now < self._asked_at - _CLOCK_SKEW:  # The clock was set back, so the times kept are far off.
                self._forget()
            self._asked_at = now
            self._turn_the_minute(now)
            rested_at = self._customers_rested_at.get(address, 0)
            if not is_safety_text:
                if (at := self._per_customer.next_at(rested_at)) > now:
                    return at
                if not self._has_over(0.05):
                    return (self._minute + 1) * 60 + _CLOCK_SKEW
            # Each keeps its place in the line, so that a crowd does not all ask again at the same moment.
            at = self._places.pop(address, 0) or self._take_place(now)
            if at <= now < self._crowded_until():  # We were late, and many places have come due at once.
                at = max(self._take_place(now), self._crowded_until())
            if at > now and not is_safety_text:
                self._places[address] = at
                return at
            self._sent_rested_at = max(self._sent_rested_at, now) + self._overall.interval
            self._left -= 1
            self._count_for(address, max(rested_at, now) + self._per_customer.interval, now)
            return None

    def has_spare(self, now: float) -> bool:
        """Whether a call that nobody needs, such as a typing indicator, would cost no reply its turn."""
        with self._lock:
            self._turn_the_minute(now)
            return self._has_over(0.5) and self._overall.next_at(self._rested_at) <= now

    def note_quota(self, quota: int, left: int, asked_at: float) -> None:
        """What a provider that counts calls by the minute said of the call made at `asked_at`."""
        with self._lock:
            if self._quota != quota:
                self._quota, self._minute = quota, 0
            self._turn_the_minute(asked_at)
            if _minute_of(asked_at) == self._minute:
                self._left = min(self._left, left)

    def _crowded_until(self) -> float:
        """A second burst is allowed, so that being a little late costs nobody their place."""
        overall = self._overall
        return overall.next_at(self._sent_rested_at) - overall.burst * overall.interval

    def _has_over(self, share: float) -> bool:
        return self._quota is None or self._left > self._quota * share

    def _turn_the_minute(self, now: float) -> None:
        if self._quota is not None and _minute_of(now) > self._minute:
            self._minute, self._left = _minute_of(now), self._quota

    def _take_place(self, now: float) -> float:
        at = max(self._overall.next_at(self._rested_at), now)
        self._rested_at = max(self._rested_at, now) + self._overall.interval
        return at

    def _count_for(self, address: str, rested_at: float, now: float) -> None:
        recent = self._customers_rested_at
        recent[address] = rested_at
        recent.move_to_end(address)
        while recent and next(iter(recent.values())) <= now:
            recent.popitem(last=False)


def _minute_of(at: float) -> int:
    return int((at - _CLOCK_SKEW) // 60)
