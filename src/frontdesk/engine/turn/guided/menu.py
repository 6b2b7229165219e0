"""The menu: start the form, run one of the assistant's entries, or ask for a person."""

from typing import Any

from frontdesk.core.assistant import MenuEntry
from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form
from frontdesk.core.messages import Choice
from frontdesk.core.records import Record
from frontdesk.core.state import Step
from frontdesk.core.texts import escape
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.guided.buttons import CARRY_ON, ENTRY, MENU, PERSON, START, button

_MOST_RECORDS = 12


async def offer(turn: Turn) -> Step:
    """Put the menu under the reply, unless that has buttons of its own."""
    if not (turn.draft.consent or turn.draft.handoff or turn.draft.choices):
        turn.offer(await _choices(turn))
    return Step("menu")


async def _choices(turn: Turn) -> list[Choice]:
    buttons = []
    if intake := turn.assistant.intake:
        form = await intake.current(turn)
        buttons += [button(turn, CARRY_ON)] if form and form.status == "pending" else []
        buttons += [button(turn, START)] if intake.repeats or form is None else []
    for name, entry in turn.assistant.menu.items():
        if await _records_for(turn, entry) if entry.tool.record_parameters else _applies(entry, turn):
            buttons.append(button(turn, f"{ENTRY}:{name}", entry.label))
    return [*buttons, button(turn, PERSON)]


async def run_entry(turn: Turn, entry: MenuEntry, argument: str) -> bool:
    """Run an entry, or ask for what it needs. True if the next message will be its argument."""
    tool = entry.tool
    parameter = next(iter(tool.parameters.model_fields), None)
    if tool.record_parameters and not argument:
        records = await _records_for(turn, entry)
        if len(records) != 1:
            turn.say("guided.which_record" if records else "guided.nothing_applies")
            turn.offer(
                Choice(f"{ENTRY}:{tool.name}:{each.id}", _label(turn, each, records)) for each in records
            )
            turn.offer([button(turn, MENU, "guided.back")] if records else [])
            return False
        argument = records[0].id
    elif parameter and not argument and entry.ask:
        turn.say(entry.ask)
        turn.offer([button(turn, MENU, "guided.back")])
        return True
    try:
        result = await tool.call(
            turn, await tool.bind(turn, {parameter: argument} if parameter and argument else {})
        )
    except ToolError as error:
        result = error.args[0]
    if isinstance(result, str):
        turn.say(escape(result))
    return False


def _label(turn: Turn, record: Record, offered: list[Record]) -> str:
    """Forms with the same title, such as one person's orders, are told apart by the answers that differ."""
    alike = [each for each in offered if isinstance(each, Form) and each.title == record.title]
    if not isinstance(record, Form) or len(alike) == 1:
        return record.title
    shared = set.intersection(*(set(each.answers(turn)) for each in alike))
    return (
        ", ".join(answer[1] for answer in record.answers(turn) if answer not in shared)[:100] or record.title
    )


def _applies(entry: MenuEntry, subject: Any) -> bool:
    return entry.when is None or entry.when(subject)


async def _records_for(turn: Turn, entry: MenuEntry) -> list[Record]:
    [type] = entry.tool.record_parameters.values()
    return [record for record in await turn.records.find(type, limit=100) if _applies(entry, record)][
        -_MOST_RECORDS:
    ]
