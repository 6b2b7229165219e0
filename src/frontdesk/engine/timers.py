"""Turns that a timer starts, and when a follow-up may go out."""

from dataclasses import replace
from datetime import datetime, timedelta

from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.core.draft import Timer
from frontdesk.core.errors import ToolError
from frontdesk.engine.run import Run

_STALE_AFTER = 3 * HOUR


async def fire(run: Run, timer: Timer) -> None:
    turn, now = run.turn, run.turn.now.timestamp()
    run.trace.mode = "timer"
    run.trace.add("timer", name=timer.name)
    if timer.follow_up and now - timer.due_at > _STALE_AFTER:
        run.trace.add("skipped", reason="stale")
    elif timer.follow_up and _quiet_period(run, now):  # We were down when it was due.
        turn.draft.timers[timer.name] = replace(timer, due_at=now)
    else:
        handler = turn.assistant.timers[timer.name.partition(":")[0]]
        try:
            await handler.run(turn, await handler.bind(turn, timer.data))
        except ToolError as error:
            run.trace.add("skipped", reason=str(error))


def outside_quiet_hours(run: Run, timer: Timer) -> Timer:
    """Move a follow-up to the morning or, if the window would close before then, to the evening before."""
    if (quiet := _quiet_period(run, timer.due_at)) is None:
        return timer
    evening, morning = quiet[0] - MINUTE, quiet[1]
    closes = run.line.window_closes(run.conversation)
    earlier = closes is not None and timer.due_at < closes <= morning and evening > run.turn.now.timestamp()
    return replace(timer, due_at=evening if earlier else morning)


def _quiet_period(run: Run, at: float) -> tuple[float, float] | None:
    """The start and end of the quiet hours that a time falls in."""
    if not (hours := run.deployment.config.quiet_hours):
        return None
    local = run.deployment.local_time(at)
    for day in (local.date() - timedelta(1), local.date()):
        start = datetime.combine(day, hours[0], local.tzinfo)
        end = datetime.combine(day + timedelta(hours[1] < hours[0]), hours[1], local.tzinfo)
        if start <= local < end:
            return start.timestamp(), end.timestamp()
    return None
