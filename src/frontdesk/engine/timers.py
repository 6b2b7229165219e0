"""Turns that a timer starts, and when a follow-up may go out."""

from dataclasses import replace

from frontdesk.core.clock import MINUTE
from frontdesk.core.draft import Timer
from frontdesk.core.errors import ToolError
from frontdesk.engine.guided.flow import resume
from frontdesk.engine.run import Run

_TIME_TO_SEND = 10 * MINUTE
"""A follow-up is not put off to a morning that leaves it less of the window than this."""


async def fire(run: Run, timer: Timer) -> None:
    turn, now = run.turn, run.turn.now.timestamp()
    run.trace.mode = "timer"
    run.trace.add("timer", name=timer.name)
    quiet = run.deployment.quiet_period(now) if timer.follow_up else None
    if timer.schedule.has_expired(now):
        run.trace.add("skipped", reason="stale")
    elif timer.follow_up and (reason := _reason_to_drop(run, timer, quiet[1] if quiet else now)):
        run.trace.add("skipped", reason=reason)
    elif quiet:  # We were down when it was due.
        turn.draft.timers[timer.name] = replace(timer, due_at=quiet[1])
    else:
        handler = turn.assistant.timers[timer.name.partition(":")[0]]
        try:
            await handler.run(turn, await handler.bind(turn, timer.data))
        except ToolError as error:
            run.trace.add("skipped", reason=str(error))
        if turn.draft.form_id:
            await resume(run, turn.draft.form_id)


def outside_quiet_hours(run: Run, timer: Timer) -> Timer:
    """Move a follow-up to the morning or, if the window would close by then, to the evening before."""
    if (quiet := run.deployment.quiet_period(timer.due_at)) is None:
        return timer
    # Early enough that a busy queue does not carry it into the quiet hours.
    evening, morning = quiet[0] - _TIME_TO_SEND, quiet[1]
    earlier = _misses_the_window(run, timer, morning + _TIME_TO_SEND) and evening > run.turn.now.timestamp()
    return replace(timer, due_at=evening if earlier else morning)


def _reason_to_drop(run: Run, timer: Timer, send_at: float) -> str | None:
    if run.turn.with_staff:
        return "staff have closed the conversation"
    return "the window has closed" if _misses_the_window(run, timer, send_at) else None


def _misses_the_window(run: Run, timer: Timer, send_at: float) -> bool:
    """One that was set for after the window is meant to go as a template."""
    closes = run.line.window_closes(run.conversation)
    return closes is not None and timer.due_at < closes <= send_at
