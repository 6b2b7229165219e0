"""A turn that a model answers: the prompt, and a short loop over its tool calls."""

import asyncio
from collections.abc import Callable
from functools import partial

import structlog
from pydantic_core import to_jsonable_python

from frontdesk.channels.markup import render_markdown
from frontdesk.core.errors import ToolError
from frontdesk.core.records import Record
from frontdesk.engine import budget, hazards
from frontdesk.engine.failures import whereabouts
from frontdesk.engine.live import Activity
from frontdesk.engine.prompt import brief_for, build_prompt, for_model
from frontdesk.engine.run import Run
from frontdesk.llm.prompts import Answer, Brief, NoAnswer, ToolCall
from frontdesk.store.database import StoreError

log = structlog.get_logger()

MOST_STEPS = 6
_MOST_CALLS_A_STEP = 12
_TOOL_SECONDS = 30


async def converse(run: Run) -> None:
    """Leaves the reply in `run.model_reply`, or in the draft if code spoke. Raises `NoAnswer` if it is in neither."""
    turn, chain, brief = run.turn, run.deployment.chain, brief_for(run.deployment)
    assert chain is not None
    exchange = chain.exchange(brief, await build_prompt(run), partial(budget.count_usage, run.trace))
    for _ in range(MOST_STEPS):
        answer = await exchange.ask(_streamer(run))
        if not answer.calls:
            await _conclude(run, answer)
            return
        if len(answer.calls) > _MOST_CALLS_A_STEP:
            break
        run.desk.live.show(run.conversation.id, Activity("working"))
        exchange.answer_calls([(call, await _use_tool(run, brief, call)) for call in answer.calls])
        if turn.draft.final:
            return
        await run.check_not_superseded()
    run.trace.add("error", failure="too many tool calls")
    raise NoAnswer


async def _conclude(run: Run, answer: Answer) -> None:
    turn = run.turn
    if answer.output is not None:
        run.trace.add("output", output=answer.output.model_dump(mode="json"))
    run.model_reply = answer.text or answer.output.reply
    for hook in turn.assistant.hooks.on_output:
        await hook(turn, answer.text or answer.output)
    if not (turn.draft.final or render_markdown(run.model_reply).strip()):
        run.trace.add("error", failure="empty")
        raise NoAnswer


def _streamer(run: Run) -> Callable[[str], None] | None:
    """Text is shown as it comes only to an open page, and only while it cannot claim an unsaved change."""
    draft, id = run.turn.draft, run.conversation.id
    staged = run.turn.records.changes or draft.effects or draft.timers or draft.alerts
    if staged or not (run.line.channel.local and run.desk.live.watched(id)):
        return None
    return lambda text: run.desk.live.show(id, Activity("typing", text))


async def _use_tool(run: Run, brief: Brief, call: ToolCall) -> object:
    turn, known = run.turn, len(run.turn.hazards)
    try:
        tool = next((each for each in brief.tools if each.name == call.name), None)
        if tool is None:
            raise ToolError("There is no such tool.")
        if turn.draft.consent or turn.draft.handoff:
            raise ToolError("Not run: the turn has already ended.")
        async with asyncio.timeout(_TOOL_SECONDS):
            returned = await tool.call(turn, await tool.bind(turn, call.arguments))
        result = "Done." if returned is None else _plain(returned)
    except ToolError as error:
        result = {"error": str(error)}
    except StoreError:
        raise
    except Exception as error:
        log.error("tool_failed", tool=call.name, **whereabouts(error))
        result = {"error": "The tool failed, and nothing was changed."}
    run.trace.add("tool", name=call.name, arguments=call.arguments, result=result)
    for name in turn.hazards[known:]:
        # Not staged: it has to go out even if this turn is discarded, and it happens only once anyway.
        await run.desk.store.write(
            hazards.raise_by_name, run.line, run.conversation.id, name, turn.language, turn.text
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
