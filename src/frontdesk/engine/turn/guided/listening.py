"""Sorting a turn's messages into buttons, requests, questions, and words that could be answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from frontdesk.core.clock import HOUR
from frontdesk.core.forms import Question
from frontdesk.core.meanings import MOST_READ, Clause, clauses
from frontdesk.core.messages import Message
from frontdesk.core.names import find_addresses
from frontdesk.core.phrases import words
from frontdesk.core.spans import Span, blanked, find_phrases
from frontdesk.core.state import Step
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.guided import buttons

T = TypeVar("T")

OPENINGS = ("start", "order", "another")
_COURTESIES = ("yes", "no", "hello", "thanks", "change")
_A_LONG_BREAK = 6 * HOUR


def is_statement(clause: Clause) -> bool:
    """Whether it could hold an answer, as "Maria Lopez thanks" and "can I get a cake for Friday" do."""
    return clause.meaning in OPENINGS or (not clause.asks and (clause.tells or clause.meaning in _COURTESIES))


@dataclass(frozen=True)
class Passage:
    """Messages that are read together."""

    text: str
    clauses: Sequence[Clause]
    """Of what is left once the addresses are cut out, since those hold commas and stops of their own."""
    addresses: Sequence[Span[str]]
    in_reply: bool
    """Whether it was written in reply to what was last said."""
    doubtful: bool = False
    """Whether free text needs the person's say-so before it counts as the answer."""

    @property
    def apologises(self) -> bool:
        """Whether it says that an earlier answer was wrong."""
        return any(each.meaning == "change" for each in self.clauses)

    def declines(self, turn: Turn) -> bool:
        """Whether it begins with a no that stands alone: "no, we're fine" or "nah we're fine", but not "no power"."""
        first = self.clauses[0] if self.clauses else None
        opening = "".join(words(self.text[:40])[:1])
        stands_alone = turn.texts.says(opening, "words.no_and") and not turn.texts.says(
            opening, "words.negator"
        )
        return first is not None and (first.meaning in ("no", "skip") or stands_alone)

    def objects(self, turn: Turn) -> bool:
        """Whether it finds fault with a read-back: "no its apt 8", or "yes but the name is Ida"."""
        return (
            any(each.meaning == "no" for each in self.clauses)
            or turn.texts.phrases("words.no_and").begin(self.text)
            or turn.texts.contains(self.text, "words.but")
        )

    def corrections(self, turn: Turn) -> list[Span[str]]:
        return find_phrases(turn, self.text[:MOST_READ], "words.correction")

    def last_word(self, turn: Turn, found: Sequence[Span[T]]) -> list[Span[T]]:
        """Of several values, those that follow a change of mind: "12, no wait, 15"."""
        changes = [each.start for each in self.clauses if each.meaning in ("change", "no")]
        changes += [each.start for each in self.corrections(turn)]
        last = max((at for at in changes if any(each.start >= at for each in found)), default=0)
        return [each for each in found if each.start >= last]

    def statements(self) -> list[Clause]:
        return list(filter(is_statement, self.clauses))

    def text_of(self, said: Sequence[Clause]) -> str:
        """Those clauses as they were typed, with the punctuation between neighbours."""
        text = ""
        for before, clause in zip([None, *self.clauses], self.clauses, strict=False):
            if clause in said:
                gap = self.text[before.end : clause.start] if before and before in said else ", "
                text += f"{gap}{clause.text}" if text else clause.text
        return text


@dataclass(frozen=True)
class Heard:
    button: str | None
    """The id of the button that was tapped or typed."""
    passages: Sequence[Passage]
    written: Sequence[str]
    """The messages to keep in the person's own words."""

    @property
    def clauses(self) -> list[Clause]:
        return [clause for passage in self.passages for clause in passage.clauses]

    def means(self, *meanings: str) -> bool:
        return any(clause.meaning in meanings for clause in self.clauses)

    def replies(self, *meanings: str) -> bool:
        """A yes or a "skip" is worth nothing unless they had seen the question."""
        replies = (clause for passage in self.passages if passage.in_reply for clause in passage.clauses)
        return any(clause.meaning in meanings for clause in replies)


def listen(turn: Turn, prompt: Message | None, step: Step, waiting: Question | None) -> Heard:
    """`prompt` is the last thing that was said, and `waiting` the form's question in it, if any."""
    # Where a number could be the answer itself, it does not stand for a button.
    numbered = step.kind != "entry" and (
        waiting is None or bool(waiting.fixed_choices or (waiting.ask.choices and waiting.type is str))
    )
    pressed, written, replies, others = (list[str]() for _ in range(4))
    for message in turn.inputs:
        seen = prompt is not None and step.kind != "nothing" and message.answers(prompt)
        offered = prompt.choices if prompt and seen and step.kind != "read_back" else ()
        if button := buttons.pressed(message, offered, numbered=numbered):
            if seen or button != buttons.SKIP:
                pressed.append(button)
        elif message.text and not _says_nothing(turn, message.text):
            written.append(message.text)
        if button or message.edited or not message.text or turn.texts.says(message.text, "words.language"):
            continue
        # A caption is about its photo. A voice note's transcript is what they said.
        caption = any(not each.transcribed for each in message.attachments)
        answering = seen and (not caption or (waiting is not None and waiting.ask.own_words))
        (replies if answering else others).append(message.text)
    # After a long break, people seldom remember the question.
    back = prompt is not None and turn.now.timestamp() - prompt.created_at > _A_LONG_BREAK
    passages = [read(turn, others)] if others else []
    passages += [read(turn, replies, waiting, in_reply=True, doubtful=back)] if replies else []
    return Heard(
        buttons.PERSON if buttons.PERSON in pressed else next(reversed(pressed), None), passages, written
    )


def read(
    turn: Turn,
    messages: Sequence[str],
    waiting: Question | None = None,
    *,
    in_reply: bool = False,
    doubtful: bool = False,
) -> Passage:
    text, intake = "\n".join(messages), turn.assistant.intake
    addresses = []
    if intake and any(each.holds == "address" for each in intake.form.questions().values()):
        asked = waiting is not None and waiting.holds == "address"
        addresses = find_addresses(turn, text[:MOST_READ], asked=asked)
    return Passage(text, clauses(turn, blanked(text, addresses, "\n")), addresses, in_reply, doubtful)


def _says_nothing(turn: Turn, text: str) -> bool:
    """A bare greeting, thanks or yes means nothing once it is parted from the conversation."""
    lists = (
        "hello",
        "filler",
        "language",
        "yes",
        "no",
        "skip",
        "finish",
        "review",
        "change",
        "menu",
        "carry_on",
    )
    return any(turn.texts.says(text, f"words.{name}") for name in lists)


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
