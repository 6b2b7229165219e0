"""The limits on one person, which also end a loop with another bot.

The counts are in the conversation's state, so they commit with the turn, hold across processes and cost no query.
"""

import zlib
from dataclasses import dataclass, field

import structlog

from frontdesk.core.clock import DAY, HOUR, MINUTE
from frontdesk.engine.run import Run

log = structlog.get_logger()

REASON = "too many messages"
MOST_CHARACTERS = 100_000
"""In the messages that one turn answers."""
_PAUSE = HOUR
_REMEMBERED = 4


@dataclass
class _Pace:
    windows: dict[str, tuple[float, int]] = field(default_factory=dict)
    """For each limit, when its period ends and the count so far."""
    heard: list[int] = field(default_factory=list)
    """Checksums of the last few things they said."""
    paused_until: float = 0

    def count(self, limit: str, amount: int, now: float, period: float) -> int:
        ends, total = self.windows.get(limit, (0, 0))
        self.windows[limit] = (ends, total + amount) if now < ends else (now + period, amount)
        return self.windows[limit][1]


def is_on(run: Run) -> bool:
    """Whether the assistant is to stay silent. Time releases the brake, and so do staff by handing back."""
    if not (until := run.state.get("pace", {}).get("paused_until")):
        return False
    if run.status == "handoff":
        if run.trace.started_at < until:
            return True
        run.status = "bot"  # The request for a person stands.
    del run.state["pace"]
    return False


def trips(run: Run) -> bool:
    """Count this turn. At a limit, tell the customer, ask for a person, and pause."""
    if not run.line.is_limited:
        return False
    pace, now = _Pace(**run.state.get("pace", {})), run.trace.started_at
    if limit := _limit_passed(run, pace, now):
        pace.paused_until = max(now + _PAUSE, pace.windows.get(limit, (0, 0))[0])
        details = f"The assistant has paused at the limit {limit}. This may be another bot."
        run.turn.hand_off(REASON, details=details, notice="paused")
        log.warning("person_limited", conversation=run.conversation.id, limit=limit)
        if metrics := run.desk.metrics:
            metrics.limited(limit)
    run.state["pace"] = vars(pace)
    return limit is not None


def _limit_passed(run: Run, pace: _Pace, now: float) -> str | None:
    limits, inputs = run.desk.config.limits, run.snapshot.inputs
    passed = {
        "replies_per_day": pace.count("replies_per_day", 1, now, DAY) > limits.replies_per_day,
        "replies_per_hour": pace.count("replies_per_hour", 1, now, HOUR) > limits.replies_per_hour,
        "messages_per_minute": pace.count("messages_per_minute", len(inputs), now, MINUTE)
        > limits.messages_per_minute,
        "repeats": not run.line.channel.local and _repeats(run, pace, now) > limits.repeats,
        "characters": sum(len(each.text) for each in inputs) > MOST_CHARACTERS,
    }
    return next((limit for limit, over in passed.items() if over), None)


def _repeats(run: Run, pace: _Pace, now: float) -> int:
    """An auto-responder says the same few things. Buttons, photos and an hour's silence are a person's."""
    last = run.snapshot.inputs[-1]
    checksum = zlib.crc32(last.text.encode(errors="replace"))
    ends, repeats = pace.windows.get("repeats", (0, 0))
    again = checksum in pace.heard and now < ends and not (last.picked or last.attachments)
    if checksum not in pace.heard:
        pace.heard = [*pace.heard, checksum][-_REMEMBERED:]
    pace.windows["repeats"] = now + HOUR, repeats + 1 if again else 0
    return pace.windows["repeats"][1]
