"""A turn that a model answers: the prompt, and a short loop over its tool calls."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import structlog
from pydantic_core import from_json, to_jsonable_python

from frontdesk.channels.markup import render_markdown
from frontdesk.core.errors import ToolError
from frontdesk.core.records import Record
from frontdesk.core.turn import Turn
from frontdesk.engine import hazards
from frontdesk.engine.services import budget
from frontdesk.engine.services.failures import error_location
from frontdesk.engine.services.live import Activity
from frontdesk.engine.turn.attempt import Attempt, Response
from frontdesk.engine.turn.model import checks, lookup
from frontdesk.engine.turn.model.guard import Guard
from frontdesk.engine.turn.model.prompt import brief_for, build_prompt, for_model
from frontdesk.llm.prompts import Answer, Brief, NoAnswer, ToolCall
from frontdesk.store.database import StoreError

if TYPE_CHECKING:
    from frontdesk.llm.chain import Exchange

log = structlog.get_logger()

MOST_STEPS = 6
TOOL_FAILED = {"error": "The tool failed, and nothing was changed."}
_MOST_CALLS_A_STEP = 12
_TOOL_SECONDS = 30
_CONTEXT = "<context>"
"""Small models repeat their prompt, which is not for customers."""
_AGAIN = (
    "<context>\nYour reply was not sent: {}. Write it again without that, or use a tool if one can do it. "
    "Say plainly what you do not have or cannot do, and do not mention this note.\n</context>"
)


class _Refused(Exception):
    """The guard found inventions in a reply, and the model may have another try."""


async def converse(attempt: Attempt) -> Response:
    """Raises `NoAnswer` unless the model gives a reply, or its tools settle the turn."""
    chain, brief = attempt.services.chains[attempt.deployment.name], brief_for(attempt)
    prompt = await build_prompt(attempt)
    exchange = chain.exchange(brief, prompt, partial(budget.count_usage, attempt.trace))
    guard, refused, used_tools = Guard(attempt, prompt), False, False
    for step in range(MOST_STEPS):
        answer = await _ask(attempt, exchange, guard)
        if len(answer.calls) > _MOST_CALLS_A_STEP:
            break
        if answer.calls:
            attempt.services.live.show(attempt.conversation.id, Activity("working"))
            results = [(call, await _use_tool(attempt, brief, guard, call)) for call in answer.calls]
            exchange.answer_calls(results)
            used_tools, answer = True, _after_tools(attempt.turn, brief, answer, results)
            if attempt.turn.settled:
                return await _ahead_of_fixed_text(attempt, guard, answer.text)
            await attempt.check_not_superseded()
            if not answer.text:
                continue
        try:
            with attempt.turn.undone_on_error():  # Hooks will see the next answer in place of this one.
                response = await _conclude(attempt, guard, answer, last=refused or step == MOST_STEPS - 1)
        except _Refused as refusal:
            refused = True
            exchange.refuse(_AGAIN.format(refusal))
            await attempt.check_not_superseded()
            continue
        # After a tool call it was a request, or the tool may have had the answer.
        unanswered = attempt.evidence.found_nothing and not (used_tools or attempt.turn.settled)
        return replace(response, unanswered=True) if unanswered else response
    attempt.trace.add("error", failure="too many tool calls")
    raise NoAnswer


def _after_tools(turn: Turn, brief: Brief, answer: Answer, results: list[tuple[ToolCall, object]]) -> Answer:
    """What the model wrote before it saw these results, if that can still be sent.

    A reply that came with a save stands only if all was saved, and no other result is waiting to be read.
    """
    saving = {tool.name for tool in brief.tools if tool.carries_reply}
    saves = [(call, result) for call, result in results if call.name in saving]
    if any(isinstance(result, dict) and result.keys() & {"error", "not_saved"} for _, result in saves):
        return Answer()
    replies = [
        reply for call, _ in saves if (reply := (from_json(call.arguments).get("reply") or "").strip())
    ]
    reply = "\n\n".join(dict.fromkeys(replies))
    if turn.settled:
        return Answer(text=answer.text or reply)
    return Answer(text=reply if len(saves) == len(results) and brief.output is None else "")


async def _conclude(attempt: Attempt, guard: Guard, answer: Answer, *, last: bool) -> Response:
    turn, text = attempt.turn, answer.text or answer.output.reply
    if answer.output is not None:
        attempt.trace.add("output", output=answer.output.model_dump(mode="json"))
    if _CONTEXT in text:
        attempt.trace.add("error", failure="repeated its context")
        raise NoAnswer
    for hook in turn.assistant.hooks.on_output:
        await hook(turn, answer.text or answer.output)
    if turn.settled:
        # The model had to write something. Unless it answers a question, it would only repeat the notice.
        return await _ahead_of_fixed_text(attempt, guard, text if lookup.asks_something(turn) else "")
    if not render_markdown(text).strip():
        attempt.trace.add("error", failure="empty")
        raise NoAnswer
    inventions = await guard.inventions(text)
    if inventions and not last:
        reasons = "; ".join(dict.fromkeys(each.reason for each in inventions))
        attempt.trace.add("guard", text=text, reason=reasons)
        raise _Refused(reasons)
    return await checks.check_reply(attempt, guard, text, inventions)


async def _ahead_of_fixed_text(attempt: Attempt, guard: Guard, text: str) -> Response:
    """The model's answer stays ahead of a read-back or a handoff notice. Any other fixed text replaces it."""
    draft = attempt.turn.draft
    if not text or _CONTEXT in text or draft.silent or draft.said != draft.notices:
        return Response()
    return await checks.check_answer_ahead(attempt, guard, text)


async def _ask(attempt: Attempt, exchange: "Exchange", guard: Guard) -> Answer:
    """Text is shown as it comes only to an open page, and only while it cannot claim an unsaved change."""
    id, live = attempt.conversation.id, attempt.services.live
    if _has_staged(attempt.turn) or not (attempt.snapshot.line.channel.local and live.watched(id)):
        return await exchange.ask()
    async with checks.streaming(attempt, guard) as on_text:
        return await exchange.ask(lambda text: on_text(text.partition(_CONTEXT)[0]))


async def _use_tool(attempt: Attempt, brief: Brief, guard: Guard, call: ToolCall) -> object:
    turn, known, was_checked = attempt.turn, len(attempt.turn.hazards), attempt.evidence.checked
    try:
        tool = next((each for each in brief.tools if each.name == call.name), None)
        if tool is None:
            raise ToolError("There is no such tool.")
        if (turn.draft.consent or turn.draft.handoff) and tool.name != "raise_emergency":
            raise ToolError("Not run: the turn has already ended.")
        async with asyncio.timeout(_TOOL_SECONDS):
            returned = await tool.call(turn, await tool.bind(turn, call.arguments))
        if (result := lookup.as_sources(attempt, returned, was_checked)) is None:
            guard.tool_acted |= returned is None and not turn.settled and not _has_staged(turn)
            result = "Done." if returned is None else _plain(returned)
            attempt.evidence.own.append(result)
    except ToolError as error:
        result = {"error": str(error)}
        guard.tool_errors.append(str(error))
    except StoreError:
        raise
    except Exception as error:
        log.error("tool_failed", tool=call.name, **error_location(error))
        result = TOOL_FAILED
    attempt.trace.add("tool", name=call.name, arguments=call.arguments, result=result)
    for name in turn.hazards[known:]:
        # Not staged: it has to go out even if this turn is discarded, and it happens only once anyway.
        await attempt.services.store.write(
            hazards.raise_by_name,
            attempt.snapshot.line,
            attempt.conversation.id,
            name,
            turn.language,
            turn.inputs,
        )
    return result


def _has_staged(turn: Turn) -> bool:
    return bool(turn.records.changes or turn.draft.effects or turn.draft.timers or turn.draft.alerts)


def _plain(value: object) -> object:
    match value:
        case Record():
            return for_model(value)
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case _:
            return to_jsonable_python(value, fallback=str)
