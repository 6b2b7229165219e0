"""Who answers a customer's messages: the runtime itself, a model, or guided mode."""

from dataclasses import replace

import structlog

from frontdesk.core.messages import Choice
from frontdesk.engine import brake, budget, consent
from frontdesk.engine.guided.buttons import CARRY_ON, PERSON, button
from frontdesk.engine.guided.flow import guide, offer_menu
from frontdesk.engine.model_mode import converse
from frontdesk.engine.run import Run
from frontdesk.llm.prompts import NoAnswer

log = structlog.get_logger()


async def respond(run: Run) -> None:
    turn = run.turn
    # Both last for one turn: an answer counts only for the question that was just asked.
    pending, step = run.state.pop("consent", None), run.state.pop("guided", None)
    if run.status == "closed":
        run.status = "bot"
    for hook in turn.assistant.hooks.before_turn:
        await hook(turn)

    held = _opts_in_or_out(run) or brake.is_on(run) or with_staff(run) or brake.trips(run)
    if not (held or turn.settled):
        outcome = await consent.settle(run, pending)
        if outcome == "settled":
            if not run.snapshot.may_use_model:
                await offer_menu(run)
        elif _asks(run, PERSON, "words.person"):
            turn.hand_off("user_requested")
        elif not await _model_answers(run):
            if run.only_voice and run.snapshot.may_use_model and step is None:  # It is no outage.
                run.trace.mode = "fixed"
                turn.say("guided.cannot_listen")
            else:
                await guide(run, step, declined=outcome == "declined")

    if turn.draft.opted_out and not run.conversation.opted_out:
        turn.draft.said, turn.draft.choices, turn.draft.handoff = [turn.translate("opted_out")], [], None
        for hook in turn.assistant.hooks.on_opt_out:
            await hook(turn)
    elif handoff := turn.draft.handoff:
        if (describe := turn.assistant.hooks.on_handoff) and not handoff.details:
            turn.draft.handoff = replace(handoff, details=await describe(turn, handoff.reason))
        if turn.draft.said[-1:] == [turn.translate("handoff.notice")]:
            turn.draft.choices = [_way_back(run)]


def _asks(run: Run, picked: str | None, phrases: str) -> bool:
    """Whether one of the messages is that button, or a typed phrase from that list and nothing more."""
    says = run.turn.texts.says
    return any(
        each.picked == picked if each.picked else says(each.text, phrases) for each in run.snapshot.inputs
    )


def _opts_in_or_out(run: Run) -> bool:
    turn = run.turn
    if _asks(run, None, "words.stop") or turn.texts.mentions(turn.text, "words.wants_no_contact"):
        turn.opt_out()
        return True
    if run.conversation.opted_out and _asks(run, None, "words.opt_in"):
        turn.draft.opted_out = False
        turn.say("opted_in")
        return True
    return False


def with_staff(run: Run) -> bool:
    """Whether the conversation is a person's to answer."""
    if run.status != "handoff":
        return run.status == "takeover"
    if _asks(run, CARRY_ON, "words.carry_on"):
        run.status = "bot"  # Staff are still asked for, but nobody is left stuck while they are busy.
        return False
    if not run.state.get("acknowledged"):
        run.state["acknowledged"] = True
        run.turn.say("handoff.waiting")
        run.turn.offer([_way_back(run)])
    return True


def _way_back(run: Run) -> Choice:
    return button(run.turn, CARRY_ON, "handoff.resume")


async def _model_answers(run: Run) -> bool:
    if not run.snapshot.may_use_model:
        return False
    run.trace.mode = "model"
    try:
        # Half a tool loop is undone: the customer would never be told what it had changed.
        with run.turn.undone_on_error():
            async with budget.place_at_the_model(run):
                await converse(run)
    except NoAnswer:
        failures = [step["failure"] for step in run.trace.steps if step.get("failure")]
        if failures or not run.only_voice:
            log.warning("no_model_answered", assistant=run.deployment.name, failures=failures)
        run.model_reply = ""
        return False
    return True
