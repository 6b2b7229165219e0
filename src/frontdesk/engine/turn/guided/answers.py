"""Taking the answer to one question. Nothing here looks for other fields in it."""

import asyncio
from datetime import date

from frontdesk.core.forms import Form, Question
from frontdesk.core.messages import Choice
from frontdesk.core.phrases import ends_of
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.guided.buttons import ANSWER, FINISH, REPLACE, SKIP, button


def choices(turn: Turn, form: Form, question: Question, *, afresh: bool) -> list[Choice]:
    taken = getattr(form, question.name) if question.several and not afresh else ()
    values = [value for value in (*question.fixed_choices, *question.ask.choices) if value not in taken]
    buttons = [Choice(f"{ANSWER}:{question.name}:{value}", question.show(turn, value)) for value in values]
    if question.ask.own_words and form.has(question.name):
        buttons += [button(turn, SKIP, "guided.that_is_all"), button(turn, REPLACE)]
    elif taken:
        buttons.append(button(turn, SKIP, "guided.that_is_all"))
    elif not question.ask.required:
        buttons.append(button(turn, SKIP))
    if (
        not question.ask.required
        and not form.missing_required()
        and form.status == "pending"
        and form.may_finish_early
    ):
        buttons.append(button(turn, FINISH))
    return buttons


def tapped(question: Question, argument: str) -> list[object]:
    """The value behind a button. Raises `ValueError` if it was for another question."""
    name, _, shown = argument.partition(":")
    for value in (*question.fixed_choices, *question.ask.choices):
        if name == question.name and shown == str(value):
            return [value]
    raise ValueError


def declines(turn: Turn, question: Question, text: str) -> bool:
    """Whether `text` is a plain no, to a question for which that is no answer."""
    takes_no = question.type is bool or question.ask.parse or _named_choices(turn, question, text)
    return not takes_no and turn.texts.says(text, "words.no")


async def typed(turn: Turn, question: Question, text: str) -> list[object]:
    """The value or values that `text` gives, not yet validated. Raises `ValueError` if it gives none."""
    if question.ask.attachment:
        raise ValueError
    if question.ask.parse:
        value = question.ask.parse(turn, text)
    elif question.type is bool:
        value = _yes_or_no(turn, text)
    elif question.fixed_choices:
        named = _named_choices(turn, question, text)
        if not named or (len(named) > 1 and not question.several):
            raise ValueError
        return named
    elif turn.texts.says(text, "words.yes") or turn.texts.says(text, "words.no"):
        raise ValueError
    elif question.type is date:
        value = await asyncio.to_thread(_date, turn, question, text)
    else:
        value = text
    return [value]


def _yes_or_no(turn: Turn, text: str) -> bool:
    for answer in ("no", "yes"):
        if turn.texts.says(text, f"words.{answer}"):
            return answer == "yes"
    raise ValueError


def _named_choices(turn: Turn, question: Question, text: str) -> list[object]:
    """The choices whose listed words occur. "Mobile home" names one, though "home" is listed for another."""
    normalized, negation = ends_of(text), turn.texts.negation
    spans = [
        (match.span(), value)
        for value in question.fixed_choices
        for match in negation.affirmed(turn.texts.phrases(question.key("words", value)), normalized)
        # "No" may name a choice, but not in "no idea".
        if not turn.texts.says(match[0], "words.negator") or turn.texts.says(text, "words.no")
    ]
    outermost = (
        value
        for span, value in spans
        if not any(other != span and other[0] <= span[0] and span[1] <= other[1] for other, _ in spans)
    )
    return list(dict.fromkeys(outermost))


def _date(turn: Turn, question: Question, text: str) -> date:
    import dateparser

    found = dateparser.parse(
        text[:60],
        languages=[turn.language],
        settings={
            "RELATIVE_BASE": turn.now.replace(tzinfo=None),
            "PREFER_DATES_FROM": question.ask.dates,
            "REQUIRE_PARTS": [] if text.replace(" ", "").isalpha() else ["day", "month"],
        },
    )
    if found is None:
        raise ValueError
    return found.date()
