"""The limits on one person, which also end a loop with another bot.

The counts are in the conversation's state, so they commit with the turn, hold across processes and cost no query.
"""

import zlib

from frontdesk.core.clock import DAY, HOUR, MINUTE
from frontdesk.core.messages import Message
from frontdesk.core.state import Counts
from frontdesk.engine.turn.snapshot import Snapshot

REASON = "too many messages"
MOST_CHARACTERS = 100_000
"""In the messages that one turn answers."""
_PAUSE = HOUR
_REMEMBERED = 4


def count(snapshot: Snapshot, before: Counts, now: float) -> tuple[Counts, str | None]:
    """The counts with this turn in them, and the name of the limit that it passes, if any."""
    line, inputs = snapshot.line, snapshot.inputs
    if not line.is_limited:
        return before, None
    windows, heard = dict(before.windows), before.heard
    for name, amount, period in (
        ("replies_per_day", 1, DAY),
        ("replies_per_hour", 1, HOUR),
        ("messages_per_minute", len(inputs), MINUTE),
    ):
        ends, total = windows.get(name, (0, 0))
        windows[name] = (ends, total + amount) if now < ends else (now + period, amount)
    if not line.channel.local:
        repeats, heard = _repeats(inputs[-1], before, now)
        windows["repeats"] = now + HOUR, repeats

    passed = [name for name, (_, total) in windows.items() if total > getattr(line.deployment.limits, name)]
    if sum(len(each.text) for each in inputs) > MOST_CHARACTERS:
        passed.append("characters")
    if not passed:
        return Counts(windows, heard), None
    period_ends, _ = windows.get(passed[0], (0, 0))
    return Counts(windows, heard, max(now + _PAUSE, period_ends)), passed[0]


def _repeats(last: Message, before: Counts, now: float) -> tuple[int, tuple[int, ...]]:
    """An auto-responder says the same few things. Buttons, photos and an hour's silence are a person's."""
    checksum = zlib.crc32(last.text.encode(errors="replace"))
    if checksum not in before.heard:
        return 0, (*before.heard, checksum)[-_REMEMBERED:]
    ends, repeats = before.windows.get("repeats", (0, 0))
    return repeats + 1 if now < ends and not (last.picked or last.attachments) else 0, before.heard
