"""Consent: a tool that must be confirmed runs only on the person's yes to the runtime's own question."""

import asyncio
import math
import re
from typing import Literal

from frontdesk.core.clock import HOUR
from frontdesk.core.draft import Consent
from frontdesk.core.errors import ToolError
from frontdesk.core.meanings import OTHER, agreement
from frontdesk.core.messages import Choice, Message
from frontdesk.core.phrases import Phrases, normalize, words
from frontdesk.core.records import records_in
from frontdesk.core.state import PendingConsent
from frontdesk.core.texts import escape
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.store.traces import Trace

Outcome = Literal["settled", "declined", "unrelated"]
_PREFIX = "consent:"
_LONGEST_ANSWER = 100
_STEM = 5
_MOST_RECORDS = 100
_SENTENCE_END = re.compile(r"(?:(?<=\w{4}[.!])|(?<=\?))\s+|\n")
"""The stop in "St." or "Ave." ends no sentence."""


def choices(turn: Turn, consent: Consent) -> list[Choice]:
    return [Choice(f"{_PREFIX}{consent.nonce}:{answer}", turn.translate(answer)) for answer in ("yes", "no")]


def pending(turn: Turn, consent: Consent) -> PendingConsent:
    """The consent as the next turn needs it, with the versions that its records have after this commit."""
    seen, changes = turn.records.seen, turn.records.changes
    versions = {id: (seen[id].version if id in seen else 0) + (id in changes) for id in consent.records}
    return PendingConsent(consent.tool, consent.arguments, versions, consent.nonce, turn.now.timestamp())


async def settle(turn: Turn, snapshot: Snapshot, trace: Trace) -> Outcome:
    """Act on the answer to a pending question. Whatever the outcome, that question is over."""
    asked, (answer, *rest) = snapshot.conversation.state.consent, snapshot.inputs
    # Tapping a button twice counts as one message.
    is_alone = all(answer.picked and each.picked == answer.picked for each in rest)
    if not is_alone or answer.attachments:
        return "unrelated"
    button = f"{_PREFIX}{asked.nonce}" if asked else None
    if answer.picked and answer.picked.startswith(_PREFIX) and answer.picked.rpartition(":")[0] != button:
        turn.say("too_late")
        return "settled"
    if asked is None or asked.tool not in turn.assistant.tools:
        return "unrelated"
    tapped = answer.picked == f"{button}:yes"
    meant = "yes" if tapped else await _meaning(turn, answer, asked, snapshot.last_said)
    if meant == "no" or answer.picked == f"{button}:no":
        return "declined"
    if meant != "yes" and not _nearly_yes(turn, snapshot):
        return "unrelated"

    tool = turn.assistant.tools[asked.tool]
    try:
        arguments = await tool.bind(turn, asked.arguments)
        versions = {each.id: each.version for each in records_in(arguments.values())}
        in_time = turn.now.timestamp() - asked.asked_at <= HOUR
        if (
            meant == "yes"
            and in_time
            and versions == asked.records
            and (tapped or _written_after(answer, snapshot.last_said, f"{button}:yes"))
        ):
            trace.add("consent", tool=tool.name, arguments=asked.arguments)
            await tool.run(turn, arguments)
        else:
            await tool.call(turn, arguments)  # They meant yes, but not provably to this. Ask afresh.
            if meant != "yes":
                point_to_buttons(turn, asked)
    except ToolError as error:
        turn.say(escape(error.args[0]))
    if not turn.settled:
        turn.say("done")
    return "settled"


def point_to_buttons(turn: Turn, asked: PendingConsent | None) -> None:
    """If the very same question is being asked again, say how to answer it."""
    again = turn.draft.consent
    if asked and again and not turn.draft.handoff:
        same = (again.tool, again.arguments) == (asked.tool, asked.arguments)
        if same and pending(turn, again).records == asked.records:
            turn.postscript("press_a_button", yes=turn.translate("yes"), no=turn.translate("no"))


async def _meaning(turn: Turn, answer: Message, asked: PendingConsent, question: Message | None) -> str:
    """ "yes", "no" or "other". "Yes, delete it" is a yes only to a question about deleting."""
    texts, text = turn.texts, answer.text
    if answer.picked or answer.edited or answer.quote or "?" in text or len(text) > _LONGEST_ANSWER:
        return "no" if texts.says(text, "words.no") else OTHER
    own = texts.phrases(f"yes_words.{asked.tool}")
    if Phrases((*texts.phrases("words.yes").listed, *own.listed)).make_up(
        text, padding=texts.phrases("words.padding")
    ):
        return "yes"
    if texts.says(text, "words.no"):
        return "no"
    if question is None or texts.is_question(text) or turn.hazards:
        return OTHER
    said = words(own.removed_from(normalize(text)))
    echoed = _echoed(turn, said, question.text)
    rest = " ".join(word for word in said if word not in echoed)
    meant = await asyncio.to_thread(agreement, turn, rest) if rest else OTHER
    if meant == "yes" and (texts.contains(text, "words.negator") or await _fits_another(turn, echoed, asked)):
        return OTHER
    return meant


def _echoed(turn: Turn, said: list[str], question: str) -> set[str]:
    """The words that only repeat what was asked, such as "delete heron". A verb may have another ending."""
    asking = next(
        (each.split() for each in reversed(_SENTENCE_END.split(question)) if each.endswith("?")), []
    )
    ordinary = words(" ".join(word for at, word in enumerate(asking) if word.islower() or not at))
    stems = {word[:_STEM] for word in ordinary if len(word) >= _STEM and word.isalpha()}
    repeated = set(words(" ".join(asking)))
    return {
        word
        for word in said
        if (word in repeated or word[:_STEM] in stems) and not turn.texts.contains(word, "words.weighty")
    }


async def _fits_another(turn: Turn, echoed: set[str], asked: PendingConsent) -> bool:
    """Whether the words could as well name another of their records: "heron" when two are on Heron Way."""
    for type in turn.assistant.tools[asked.tool].record_parameters.values() if echoed else ():
        found = await turn.records.find(type, limit=_MOST_RECORDS)
        titles = {each.id: echoed.intersection(words(each.title)) for each in found}
        named = set[str]().union(*titles.values())
        if named and any(title == named for id, title in titles.items() if id not in asked.records):
            return True
    return False


def _nearly_yes(turn: Turn, snapshot: Snapshot) -> bool:
    """A yes with more to it, where neither a model nor a form's read-back is there to make sense of the rest."""
    step, text = snapshot.conversation.state.step, turn.text
    if (
        snapshot.may_use_model
        or (step and step.kind == "read_back")
        or turn.hazards
        or snapshot.inputs[0].picked
    ):
        return False
    asks_for_more = turn.texts.is_question(text) or turn.texts.contains(text, "words.person")
    return (
        len(text) <= _LONGEST_ANSWER and turn.texts.phrases("words.yes_and").begin(text) and not asks_for_more
    )


def _written_after(answer: Message, question: Message | None, button: str) -> bool:
    if (
        question is None
        or all(choice.id != button for choice in question.choices)
        or not answer.answers(question)
    ):
        return False
    written, sent = answer.sent_at or 0, question.sent_at or math.inf
    # Providers stamp a message in whole seconds, or in milliseconds.
    return written >= (math.floor(sent) if written == int(written) else sent - 0.001)
