"""Who answers a customer's messages: staff, the runtime itself, a model, or guided mode."""

from dataclasses import replace

import structlog

from frontdesk.core.messages import Choice
from frontdesk.core.state import Counts, State
from frontdesk.core.turn import Turn
from frontdesk.engine.services import budget
from frontdesk.engine.turn import consent, rate_limit
from frontdesk.engine.turn.attempt import Attempt, Decision, Response
from frontdesk.engine.turn.guided import flow as guided
from frontdesk.engine.turn.guided.buttons import CARRY_ON, PERSON, button
from frontdesk.engine.turn.model.loop import converse
from frontdesk.llm.prompts import NoAnswer
from frontdesk.store.conversations import Status

log = structlog.get_logger()


async def respond(attempt: Attempt) -> Decision:
    for hook in attempt.turn.assistant.hooks.before_turn:
        await hook(attempt.turn)
    decision = await _decide(attempt)
    await _finish(attempt)
    return decision


def apologize(attempt: Attempt) -> Decision:
    """End a turn that failed, with none of the assistant's own code. A person has to take it from here."""
    turn, status, state = attempt.turn, attempt.conversation.status, attempt.conversation.state
    if timer := attempt.snapshot.timer:
        turn.alert(f"The timer {timer.name} failed")
    elif status == "takeover" or (status == "handoff" and not _wants_the_assistant(turn)):
        return _wait_for_staff(turn, status, state)
    else:
        turn.hand_off("the assistant failed", notice="trouble")
        status = "bot"
    return Decision(status, state)


async def _decide(attempt: Attempt) -> Decision:
    turn, conversation, now = attempt.turn, attempt.conversation, attempt.trace.started_at
    status: Status = "bot" if conversation.status == "closed" else conversation.status
    state = (
        conversation.state.without_question()
    )  # An answer counts only for the question that was just asked.
    if _says(turn, "words.stop") or turn.texts.mentions(turn.text, "words.wants_no_contact"):
        turn.opt_out()
        return Decision(status, state)
    if conversation.opted_out and _says(turn, "words.opt_in"):
        turn.draft.opted_out = False
        turn.say("opted_in")
        return Decision(status, state)

    if state.counts.paused_until:  # Time ends a pause, and so do staff by handing back.
        if status == "handoff" and now < state.counts.paused_until:
            return Decision(status, state)
        status, state = "bot" if status == "handoff" else status, replace(state, counts=Counts())
    if status == "handoff" and _wants_the_assistant(turn):
        status = "bot"  # Staff are still asked for, but nobody is left stuck while they are busy.
    if status != "bot":
        return _wait_for_staff(turn, status, state)

    counts, limit = rate_limit.count(attempt.snapshot, state.counts, now)
    state = replace(state, counts=counts)
    if limit:
        _pause(attempt, limit)
    return Decision(status, state, Response() if turn.settled else await _answer(attempt))


async def _answer(attempt: Attempt) -> Response:
    turn, snapshot = attempt.turn, attempt.snapshot
    outcome = await consent.settle(turn, snapshot, attempt.trace)
    if outcome == "settled":
        return Response() if snapshot.may_use_model else await guided.after_consent(attempt)
    if _says(turn, "words.person", or_taps=PERSON):
        turn.hand_off("user_requested")
        return Response()
    response = await _model_or_guided(attempt, declined=outcome == "declined")
    consent.point_to_buttons(turn, attempt.conversation.state.consent)
    return response


async def _model_or_guided(attempt: Attempt, *, declined: bool) -> Response:
    turn, snapshot = attempt.turn, attempt.snapshot
    if snapshot.may_use_model:
        if response := await _ask_the_model(attempt):
            return response
        if snapshot.only_voice and attempt.conversation.state.step is None:  # It is no outage.
            attempt.trace.mode = "fixed"
            turn.say("guided.cannot_listen")
            return Response()
    return await guided.answer(attempt, declined=declined)


async def _ask_the_model(attempt: Attempt) -> Response | None:
    attempt.trace.mode = "model"
    try:
        # Half a tool loop is undone: the customer would never be told what it had changed.
        with attempt.turn.undone_on_error():
            async with budget.place_at_the_model(
                attempt.services.store, attempt.snapshot.line, attempt.conversation
            ):
                return await converse(attempt)
    except NoAnswer:
        failures = [step["failure"] for step in attempt.trace.steps if step.get("failure")]
        if failures or not attempt.snapshot.only_voice:
            log.warning("no_model_answered", assistant=attempt.deployment.name, failures=failures)
        return None


async def _finish(attempt: Attempt) -> None:
    """Run the hooks for a STOP or a handoff, whoever brought it about."""
    turn, hooks = attempt.turn, attempt.turn.assistant.hooks
    if turn.draft.opted_out and not attempt.conversation.opted_out:
        turn.draft.said, turn.draft.choices, turn.draft.handoff = [turn.translate("opted_out")], [], None
        for hook in hooks.on_opt_out:
            await hook(turn)
    elif handoff := turn.draft.handoff:
        if hooks.on_handoff and not handoff.details:
            turn.draft.handoff = replace(handoff, details=await hooks.on_handoff(turn, handoff.reason))
        if turn.draft.said[-1:] == [turn.translate("handoff.notice")]:
            turn.draft.choices = [_way_back(turn)]


def _wait_for_staff(turn: Turn, status: Status, state: State) -> Decision:
    if status == "takeover" or state.acknowledged:
        return Decision(status, state)
    turn.say("handoff.waiting")
    turn.offer([_way_back(turn)])
    return Decision(status, replace(state, acknowledged=True))


def _pause(attempt: Attempt, limit: str) -> None:
    details = f"The assistant has paused at the limit {limit}. This may be another bot."
    attempt.turn.hand_off(rate_limit.REASON, details=details, notice="paused")
    log.warning("person_limited", conversation=attempt.conversation.id, limit=limit)
    if metrics := attempt.services.metrics:
        metrics.limited(limit)


def _says(turn: Turn, phrases: str, *, or_taps: str | None = None) -> bool:
    """Whether one of the messages is a typed phrase from that list and nothing more, or that button."""
    return any(
        each.picked == or_taps if each.picked else turn.texts.says(each.text, phrases) for each in turn.inputs
    )


def _wants_the_assistant(turn: Turn) -> bool:
    return _says(turn, "words.carry_on", or_taps=CARRY_ON)


def _way_back(turn: Turn) -> Choice:
    return button(turn, CARRY_ON, "handoff.resume")
