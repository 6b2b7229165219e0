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
from frontdesk.engine import budget, hazards
from frontdesk.engine.cited import answers, lookup
from frontdesk.engine.failures import whereabouts
from frontdesk.engine.live import Activity
from frontdesk.engine.prompt import brief_for, build_prompt, for_model
from frontdesk.engine.run import Run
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


async def converse(run: Run) -> None:
    """Leaves the reply in `run.model_reply`, or in the draft if code spoke. Raises `NoAnswer` if it is in neither."""
    turn, chain, brief = run.turn, run.deployment.chain, brief_for(run)
    assert chain is not None
    exchange = chain.exchange(brief, await build_prompt(run), partial(budget.count_usage, run.trace))
    for _ in range(MOST_STEPS):
        answer = await _ask(run, exchange)
        if not answer.calls:
            await _conclude(run, answer)
            return
        if len(answer.calls) > _MOST_CALLS_A_STEP:
            break
        run.desk.live.show(run.conversation.id, Activity("working"))
        run.evidence.found_nothing = False  # Then it was a request, or the tool may have the answer.
        exchange.answer_calls([(call, await _use_tool(run, brief, call)) for call in answer.calls])
        if turn.settled:
            return
        await run.check_not_superseded()
    run.trace.add("error", failure="too many tool calls")
    raise NoAnswer


async def _conclude(run: Run, answer: Answer) -> None:
    turn = run.turn
    if answer.output is not None:
        run.trace.add("output", output=answer.output.model_dump(mode="json"))
    run.model_reply = answer.text or answer.output.reply
    if _CONTEXT in run.model_reply:
        run.trace.add("error", failure="repeated its context")
        raise NoAnswer
    for hook in turn.assistant.hooks.on_output:
        await hook(turn, answer.text or answer.output)
    if not (turn.settled or render_markdown(run.model_reply).strip()):
        run.trace.add("error", failure="empty")
        raise NoAnswer
    if not turn.settled:
        run.unanswered = run.evidence.found_nothing
        if answers.needs_check(run):
            await answers.check_reply(run)


async def _ask(run: Run, exchange: "Exchange") -> Answer:
    """Text is shown as it comes only to an open page, and only while it cannot claim an unsaved change."""
    draft, id, live = run.turn.draft, run.conversation.id, run.desk.live
    staged = run.turn.records.changes or draft.effects or draft.timers or draft.alerts
    if staged or not (run.line.channel.local and live.watched(id)):
        return await exchange.ask()
    if not run.evidence.checked:
        return await exchange.ask(partial(_show, lambda text: live.show(id, Activity("typing", text))))
    async with answers.streaming(run) as on_text:
        return await exchange.ask(partial(_show, on_text))


def _show(on_text: Callable[[str], None], text: str) -> None:
    on_text(text.partition(_CONTEXT)[0])


async def _use_tool(run: Run, brief: Brief, call: ToolCall) -> object:
    turn, known, was_checked = run.turn, len(run.turn.hazards), run.evidence.checked
    try:
        tool = next((each for each in brief.tools if each.name == call.name), None)
        if tool is None:
            raise ToolError("There is no such tool.")
        if (turn.draft.consent or turn.draft.handoff) and tool.name != "raise_emergency":
            raise ToolError("Not run: the turn has already ended.")
        async with asyncio.timeout(_TOOL_SECONDS):
            returned = await tool.call(turn, await tool.bind(turn, call.arguments))
        if (result := lookup.as_sources(run, returned, was_checked)) is None:
            result = "Done." if returned is None else _plain(returned)
            run.evidence.own.append(result)
    except ToolError as error:
        result = {"error": str(error)}
    except StoreError:
        raise
    except Exception as error:
        log.error("tool_failed", tool=call.name, **whereabouts(error))
        result = TOOL_FAILED
    run.trace.add("tool", name=call.name, arguments=call.arguments, result=result)
    for name in turn.hazards[known:]:
        # Not staged: it has to go out even if this turn is discarded, and it happens only once anyway.
        await run.desk.store.write(
            hazards.raise_by_name, run.line, run.conversation.id, name, turn.language, turn.inputs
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
