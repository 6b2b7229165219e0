"""Sorting a turn's messages into buttons, questions, and words that could be an answer."""

from dataclasses import dataclass

from frontdesk.core.forms import Question
from frontdesk.core.turn import Turn
from frontdesk.engine.guided import buttons
from frontdesk.engine.guided.steps import Step
from frontdesk.engine.run import Run


@dataclass(frozen=True)
class Heard:
    command: str | None
    """The id of the button that was tapped or typed."""
    question: str
    statement: str


def listen(run: Run, step: Step, waiting: Question | None) -> Heard:
    """`waiting` is the form's question that was last asked, if any."""
    turn, prompt = run.turn, run.last_said
    # Where a number could be the answer itself, it does not stand for a button.
    numbered = step.kind != "entry" and (
        waiting is None or bool(waiting.fixed_choices or (waiting.ask.choices and waiting.type is str))
    )
    commands, questions, statements = [], [], []
    for message in turn.inputs:
        if message.edited or not (message.text or message.picked):
            continue
        seen = prompt is not None and step.kind != "nothing" and message.answers(prompt)
        offered = prompt.choices if prompt and seen and step.kind != "read_back" else ()
        if command := buttons.command(turn, message, offered, numbered=numbered):
            commands.append(command)
        elif turn.texts.is_small_talk(message.text):
            continue
        elif turn.texts.is_question(message.text):
            questions.append(message.text)
        elif waiting is None or (seen and not (waiting.ask.attachment and message.attachments)):
            # Not what was written before the question was, nor the caption of the photo that answers it.
            statements.append(message.text)
    last = buttons.PERSON if buttons.PERSON in commands else next(reversed(commands), None)
    return Heard(last, "\n".join(questions), " ".join(statements))


def acknowledge_attachments(turn: Turn) -> None:
    photos = len(turn.files("image"))
    wordless = {each.kind for message in turn.inputs if not message.text for each in message.attachments}
    for text, applies in (
        ("guided.photo_received" if photos == 1 else "guided.photos_received", photos),
        ("guided.photo_failed", sum(not each.no_room for each in turn.attachments("image")) > photos),
        ("no_room", any(each.no_room for message in turn.inputs for each in message.attachments)),
        ("guided.location_received", turn.attachments("location")),
        ("guided.cannot_listen", "audio" in wordless),
        ("guided.cannot_open", wordless & {"video", "document", "contact", "order", "unsupported"}),
        ("guided.edited", any(message.edited for message in turn.inputs)),
    ):
        if applies:
            turn.say(text, count=photos)
