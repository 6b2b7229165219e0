"""Turns that a timer starts, and when a follow-up may go out."""

from dataclasses import replace

from frontdesk.core.clock import MINUTE
from frontdesk.core.draft import Timer
from frontdesk.core.errors import ToolError
from frontdesk.engine.turn.attempt import Attempt, Decision, Response
from frontdesk.engine.turn.guided.flow import resume
from frontdesk.engine.turn.snapshot import Snapshot

_TIME_TO_SEND = 10 * MINUTE
"""A follow-up is not put off to a morning that leaves it less of the window than this."""


async def fire(attempt: Attempt, timer: Timer) -> Decision:
    turn, conversation, now = attempt.turn, attempt.conversation, attempt.turn.now.timestamp()
    attempt.trace.mode = "timer"
    attempt.trace.add("timer", name=timer.name)
    quiet = attempt.deployment.quiet_period(now) if timer.follow_up else None
    step = None
    if reason := _reason_to_skip(attempt, timer, quiet[1] if quiet else now):
        attempt.trace.add("skipped", reason=reason)
    elif quiet:  # We were down when it was due.
        turn.draft.timers[timer.name] = replace(timer, due_at=quiet[1])
    else:
        handler = turn.assistant.timers[timer.name.partition(":")[0]]
        try:
            await handler.run(turn, await handler.bind(turn, timer.data))
        except ToolError as error:
            attempt.trace.add("skipped", reason=str(error))
        step = await resume(turn, turn.draft.form_id) if turn.draft.form_id else None
    return Decision(conversation.status, conversation.state, Response(step=step))


def outside_quiet_hours(snapshot: Snapshot, timer: Timer, now: float) -> Timer:
    """Move a follow-up to the morning or, if the window would close by then, to the evening before."""
    if not (timer.follow_up and (quiet := snapshot.line.deployment.quiet_period(timer.due_at))):
        return timer
    # Early enough that a busy queue does not carry it into the quiet hours.
    evening, morning = quiet[0] - _TIME_TO_SEND, quiet[1]
    earlier = _misses_the_window(snapshot, timer, morning + _TIME_TO_SEND) and evening > now
    return replace(timer, due_at=evening if earlier else morning)


def _reason_to_skip(attempt: Attempt, timer: Timer, send_at: float) -> str | None:
    if timer.schedule.has_expired(attempt.turn.now.timestamp()):
        return "stale"
    if timer.follow_up and attempt.turn.with_staff:
        return "staff have closed the conversation"
    if timer.follow_up and _misses_the_window(attempt.snapshot, timer, send_at):
        return "the window has closed"
    return None


def _misses_the_window(snapshot: Snapshot, timer: Timer, send_at: float) -> bool:
    """One that was set for after the window is meant to go as a template."""
    closes = snapshot.line.window_closes(snapshot.conversation)
    return closes is not None and timer.due_at < closes <= send_at
