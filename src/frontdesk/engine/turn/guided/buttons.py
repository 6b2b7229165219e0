"""Guided mode's buttons, and the typed words that stand for them."""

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
FIELD = "field"
ENTRY = "entry"
TOPIC = "topic"

_CONTROLS = (SKIP, FINISH, REVIEW, CHANGE, MENU, CARRY_ON)


def button(turn: Turn, id: str, label: Text | None = None) -> Choice:
    return Choice(id, turn.translate(label or id.replace(":", ".")))


def command(turn: Turn, message: Message, offered: tuple[Choice, ...], *, numbered: bool) -> str | None:
    """The button that a message stands for: tapped, typed by its label or number, or asked for in listed words."""
    if message.picked:
        return message.picked
    typed, texts = words(message.text[:200]), turn.texts
    if not typed:
        return None
    for choice in offered:
        if typed == words(choice.label):
            return choice.id
    if numbered and len(typed) == 1 and typed[0].isdecimal() and 0 < int(typed[0]) <= len(offered):
        return offered[int(typed[0]) - 1].id
    starts = [START] if any(choice.id == START for choice in offered) else []
    for control in (*starts, *_CONTROLS):
        if texts.says(message.text, control.replace("guided:", "words.")):
            return control
    if texts.mentions(message.text, "words.wants_person"):
        return PERSON
    if texts.phrases("words.correction").begin(message.text):
        return CHANGE
    named = (name for name in turn.assistant.menu if texts.mentions(message.text, f"menu_words.{name}"))
    return next((f"{ENTRY}:{name}" for name in named), None)
