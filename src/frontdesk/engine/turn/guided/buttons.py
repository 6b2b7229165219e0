"""Guided mode's buttons."""

from collections.abc import Sequence

from frontdesk.core.forms import Form, Question
from frontdesk.core.messages import Choice, Message
from frontdesk.core.phrases import words
from frontdesk.core.texts import Text
from frontdesk.core.turn import Turn

START = "guided:start"
CARRY_ON = "guided:carry_on"
SKIP = "guided:skip"
FINISH = "guided:finish"
REVIEW = "guided:review"
CHANGE = "guided:change"
MENU = "guided:menu"
PERSON = "guided:person"
KEEP = "guided:keep"
REPLACE = "guided:replace"

# These take arguments after a colon.
ANSWER = "answer"
GUESS = "guess"
FIELD = "field"
FIELDS = "fields"
REMOVE = "remove"
ENTRY = "entry"
TOPIC = "topic"

_FIELDS_AT_ONCE = 8
"""With "More" and "Continue", that is the ten rows of a WhatsApp list."""


def button(turn: Turn, id: str, label: Text | None = None) -> Choice:
    return Choice(id, turn.translate(label or id.replace(":", ".")))


def pressed(message: Message, offered: Sequence[Choice], *, numbered: bool) -> str | None:
    """The button that a message stands for: tapped, or typed by its label or its number."""
    if message.picked:
        return message.picked
    typed = words(message.text[:200])
    for choice in offered:
        if typed and typed == words(choice.label):
            return choice.id
    if numbered and len(typed) == 1 and typed[0].isdecimal() and 0 < int(typed[0]) <= len(offered):
        return offered[int(typed[0]) - 1].id
    return None


def for_question(
    turn: Turn, form: Form, question: Question, *, afresh: bool, first: Sequence[object] = ()
) -> list[Choice]:
    """Its choices, with those in `first` ahead of the rest, and then the ways past it."""
    name, optional, answered = question.name, not question.ask.required, form.has(question.name)
    taken = getattr(form, name) if question.several and not afresh else ()
    values = dict.fromkeys([*first, *question.fixed_choices, *question.ask.choices])
    buttons = [
        Choice(f"{ANSWER}:{name}:{value}", question.show(turn, value))
        for value in values
        if value not in taken
    ]
    if answered and optional and question.ask.attachment:
        if len(getattr(form, name)) > 1:
            buttons.append(button(turn, f"{REMOVE}:{name}:last", "guided.remove_last"))
        buttons.append(button(turn, f"{REMOVE}:{name}", "guided.remove_all"))
    elif answered and optional and not taken:
        buttons.append(button(turn, f"{REMOVE}:{name}", "guided.remove"))
    if answered and question.ask.own_words:
        buttons += [button(turn, SKIP, "guided.that_is_all"), button(turn, REPLACE)]
    elif answered:
        buttons.append(button(turn, SKIP, "guided.that_is_all" if taken else "guided.leave_it"))
    elif optional:
        buttons.append(button(turn, SKIP, turn.texts.get(question.key("skip"), turn.language)))
    if optional and form.may_finish_early and form.missing() and not form.missing_required():
        buttons.append(button(turn, FINISH))
    return buttons


def for_fields(turn: Turn, form: Form, start: int) -> list[Choice]:
    """A page of the form's fields, the answered ones first."""
    fields = sorted(form.applicable(), key=lambda question: not form.has(question.name))
    end = start + _FIELDS_AT_ONCE + (len(fields) == start + _FIELDS_AT_ONCE + 1)
    buttons = [Choice(f"{FIELD}:{each.name}", each.label(turn)) for each in fields[start:end]]
    more = [button(turn, f"{FIELDS}:{end}", "guided.more_fields")] if fields[end:] else []
    return [*buttons, *more, button(turn, CARRY_ON)]
