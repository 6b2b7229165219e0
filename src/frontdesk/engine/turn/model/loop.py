"""A turn that a model answers: the prompt, and a short loop over its tool calls."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import structlog
from pydantic_core import to_jsonable_python

from frontdesk.channels.markup import render_markdown
from frontdesk.core.errors import ToolError
from frontdesk.core.records import Record
from frontdesk.engine import hazards
from frontdesk.engine.services import budget
from frontdesk.engine.services.failures import error_location
from frontdesk.engine.services.live import Activity
from frontdesk.engine.turn.attempt import Attempt, Response
from frontdesk.engine.turn.model import checks, lookup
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


async def converse(attempt: Attempt) -> Response:
    """Raises `NoAnswer` unless the model gives a reply, or its tools settle the turn."""
    chain, brief = attempt.services.chains[attempt.deployment.name], brief_for(attempt)
    exchange = chain.exchange(brief, await build_prompt(attempt), partial(budget.count_usage, attempt.trace))
    for step in range(MOST_STEPS):
        answer = await _ask(attempt, exchange)
        if not answer.calls:
            # After a tool call it was a request, or the tool may have had the answer.
            return await _conclude(attempt, answer, unanswered=attempt.evidence.found_nothing and not step)
        if len(answer.calls) > _MOST_CALLS_A_STEP:
            break
        attempt.services.live.show(attempt.conversation.id, Activity("working"))
        exchange.answer_calls([(call, await _use_tool(attempt, brief, call)) for call in answer.calls])
        if attempt.turn.settled:
            return Response()
        await attempt.check_not_superseded()
    attempt.trace.add("error", failure="too many tool calls")
    raise NoAnswer


async def _conclude(attempt: Attempt, answer: Answer, *, unanswered: bool) -> Response:
    turn, text = attempt.turn, answer.text or answer.output.reply
    if answer.output is not None:
        attempt.trace.add("output", output=answer.output.model_dump(mode="json"))
    if _CONTEXT in text:
        attempt.trace.add("error", failure="repeated its context")
        raise NoAnswer
    for hook in turn.assistant.hooks.on_output:
        await hook(turn, answer.text or answer.output)
    if turn.settled:
        return Response()
    if not render_markdown(text).strip():
        attempt.trace.add("error", failure="empty")
        raise NoAnswer
    if checks.needs_check(attempt, text):
        return await checks.check_reply(attempt, text)
    return Response(text, unanswered=unanswered)


async def _ask(attempt: Attempt, exchange: "Exchange") -> Answer:
    """Text is shown as it comes only to an open page, and only while it cannot claim an unsaved change."""
    draft, id, live = attempt.turn.draft, attempt.conversation.id, attempt.services.live
    staged = attempt.turn.records.changes or draft.effects or draft.timers or draft.alerts
    if staged or not (attempt.snapshot.line.channel.local and live.watched(id)):
        return await exchange.ask()
    if not attempt.evidence.checked:
        return await exchange.ask(partial(_show, lambda text: live.show(id, Activity("typing", text))))
    async with checks.streaming(attempt) as on_text:
        return await exchange.ask(partial(_show, on_text))


def _show(on_text: Callable[[str], None], text: str) -> None:
    on_text(text.partition(_CONTEXT)[0])


async def _use_tool(attempt: Attempt, brief: Brief, call: ToolCall) -> object:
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
            result = "Done." if returned is None else _plain(returned)
            attempt.evidence.own.append(result)
    except ToolError as error:
        result = {"error": str(error)}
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
