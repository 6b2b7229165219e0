"""The safety question, "Is anyone in danger right now?", for a message that may or may not tell of a hazard.

It is asked on arrival. The message's turn waits for the answer, and then runs as if the message had been plainly
harmless, or plainly a hazard. So neither a model nor guided mode has to know of the question.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Final

from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.core.draft import Alert
from frontdesk.core.ids import without_link_tokens
from frontdesk.core.messages import NEVER_SENT, Choice, Content, Message
from frontdesk.core.phrases import words
from frontdesk.core.texts import Texts
from frontdesk.engine import hazards
from frontdesk.engine.outbox import enqueue
from frontdesk.engine.services import alerts
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.store import conversations, jobs, messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

POSSIBLE: Final = "possible_hazard"
"""Stands in place of a hazard's name on the safety question, and on a conversation that it has flagged."""

_ANSWER_WAIT = 2 * MINUTE
"""After this long with no answer to the safety question, staff are alerted and the turn runs."""
_QUESTION_STANDS_FOR = HOUR
_YES, _NO = "safety:yes:", "safety:no"
"""The ids of its buttons. The first ends with the name of the likeliest hazard."""
_SURE_ANSWER = 0.75
_RECENT = 20


@dataclass(frozen=True)
class Checked:
    """A customer's message, and what the check made of it."""

    content: Content
    found: Mapping[str, str] = field(default_factory=dict)
    """The hazards to raise, each with the language to answer it in."""
    to_ask: Mapping[str, str] = field(default_factory=dict)
    """The hazard to ask the safety question for, in the same form."""
    answer: bool | None = None
    """Whether someone is in danger, if it answers that question."""
    needs_turn: bool = True
    """False if it is that answer and nothing more."""
    recent: Sequence[Message] = ()

    @property
    def delay(self) -> float:
        """How long its turn may wait without counting as late."""
        return _ANSWER_WAIT if self.content.suspected else 0


def prepare(deployment: Deployment) -> None:
    """Train what reads answers to the safety question, so that no message waits for it."""
    if deployment.assistant.hazards:
        _typed_answer(deployment.texts, "")


def check(tx: Transaction, line: Line, conversation: Conversation, content: Content) -> Checked:
    """Decide what a message calls for. Store the result's `content`, and then `act`."""
    deployment, texts = line.deployment, line.deployment.texts
    picked = content.picked or ""
    only_answer = picked.startswith((_YES, _NO))
    may_answer = only_answer or POSSIBLE in conversation.hazards
    recent = messages.latest(tx, conversation.id, _RECENT) if may_answer else ()
    question = _open_question(recent, tx.now)
    unseen = question is not None and question.status == "queued"
    if question and not (unseen or picked or content.edited):
        typed, only_answer = _typed_answer(texts, content.text)
        picked = {"yes": question.choices[0].id, "no": _NO}.get(typed, "")
    only_answer = only_answer and not content.attachments

    text = "" if only_answer else content.text
    found = hazards.find(deployment, conversation, text)
    possible = _possible(deployment, conversation, text)
    if picked.startswith(_YES) and (name := picked.removeprefix(_YES)) in deployment.assistant.hazards:
        asked_in = (each.language for each in reversed(recent) if POSSIBLE in each.hazards)
        found = found or {name: next(asked_in, conversation.language) or texts.languages[0]}
        # If no earlier words are waiting for their turn, the answer itself has to tell the assistant.
        needs_turn = not (only_answer and _held(recent))
        content = replace(content, hazards=tuple(found))
        return Checked(content, found, answer=True, needs_turn=needs_turn, recent=recent)
    if found:
        return Checked(replace(content, hazards=tuple(found)), found)
    if picked == _NO and not possible:
        return Checked(content, answer=False, needs_turn=not only_answer, recent=recent)
    if possible and not question:
        return Checked(replace(content, suspected=next(iter(possible))), to_ask=possible)
    if unseen and (held := _held(recent)):  # They wrote on before the question could reach them.
        return Checked(replace(content, suspected=held[0].suspected))
    return Checked(content)


def act(tx: Transaction, line: Line, conversation: Conversation, checked: Checked) -> None:
    """Queue what the check decided. The conversation must be locked."""
    said = checked.content.text
    if checked.answer is not None:
        conversation = _settle(tx, line, conversation, checked)
        said = "\n".join([*_words_asked_about(checked.recent), said])
    hazards.respond(tx, line, conversation, checked.found, said)
    for name, language in checked.to_ask.items():
        _flag(tx, line, conversation, name, said)
        question = _question(line.deployment.texts, name, language)
        enqueue(tx, line, conversation.id, "assistant", question, is_safety_text=True)


def held_until(inputs: Sequence[Message]) -> float | None:
    """When these messages get their turn anyway, if they are waiting for an answer to the safety question."""
    return _held(inputs)[0].created_at + _ANSWER_WAIT if inputs and inputs[-1].suspected else None


def flag_only(tx: Transaction, line: Line, conversation: Conversation, said: str) -> None:
    """For words that are not ours to answer."""
    for name in _possible(line.deployment, conversation, said):
        _flag(tx, line, conversation, name, said)


def tells_of_hazard(deployment: Deployment, conversation: Conversation, content: Content) -> bool:
    """Whether a message would flag the conversation, or say yes to the question that flagged it."""
    if POSSIBLE in conversation.hazards:
        answer, only_answer = _typed_answer(deployment.texts, content.text)
        return (content.picked or "").startswith(_YES) or (answer == "yes" and only_answer)
    possible = _possible(deployment, conversation, content.text)
    return bool(possible) and not (conversation.has_hazard or content.picked)


def _possible(deployment: Deployment, conversation: Conversation, text: str) -> dict[str, str]:
    return deployment.texts.find_hazards(text, deployment.assistant.hazards, conversation.language).possible


def _question(texts: Texts, name: str, language: str) -> Content:
    warning = texts.get(f"hazard.{name}.if_unsure", language) or "safety.warning"
    text = "\n\n".join(texts.render(each, language) for each in (warning, "safety.question"))
    choices = Choice(_YES + name, texts.render("yes", language)), Choice(_NO, texts.render("no", language))
    return Content(text=text, choices=choices, language=language, hazards=(POSSIBLE,))


def _flag(tx: Transaction, line: Line, conversation: Conversation, name: str, said: str) -> None:
    """Flag the conversation now, and alert staff unless an answer comes first."""
    conversations.set_hazards(tx, conversation.id, conversation.hazards | {POSSIBLE: tx.now})
    if tx.now - conversation.hazards.get(POSSIBLE, 0) > _QUESTION_STANDS_FOR:
        wrote = (
            f"They wrote: {without_link_tokens(said)[:1000]}\nThey have not said whether anyone is in danger."
        )
        alert = Alert(f"Possible danger: {name.replace('_', ' ')}", wrote, of_hazard=True)
        alerts.queue(
            tx, line.deployment, conversation, alert, remind_at=tx.now + _ANSWER_WAIT, reminder=POSSIBLE
        )


def _settle(tx: Transaction, line: Line, conversation: Conversation, checked: Checked) -> Conversation:
    """Take back the flag, and let the words that were asked about have their turn."""
    if POSSIBLE in conversation.hazards:
        raised = {name: at for name, at in conversation.hazards.items() if name != POSSIBLE}
        conversations.set_hazards(tx, conversation.id, raised)
        jobs.cancel(tx, conversation.id, POSSIBLE)
        conversation = conversation._replace(has_hazard=bool(raised), hazards=raised)
    untold = () if checked.needs_turn else tuple(checked.found)
    for message in _held(checked.recent):
        messages.rewrite(tx, message, suspected=None, hazards=untold)
        messages.reopen(tx, message.id)
        untold = ()
    if not (checked.needs_turn or any(each.status == "waiting" for each in checked.recent)):
        _repeat_last_reply(tx, line, conversation, _last_sent(checked.recent))
    return conversation


def _repeat_last_reply(tx: Transaction, line: Line, conversation: Conversation, last: Message | None) -> None:
    """A late tap on No has cleared the buttons of whatever the assistant has asked since."""
    if last and last.role == "assistant" and not last.hazards and conversation.status != "takeover":
        again = Content(
            text=last.text,
            choices=last.choices,
            links=last.links,
            sources=last.sources,
            language=last.language,
        )
        enqueue(tx, line, conversation.id, "assistant", again)


def _typed_answer(texts: Texts, text: str) -> tuple[str, bool]:
    """Whether a message begins with "yes", "no" or something "other", and whether it says no more than that."""
    if text.strip() in ("1", "2"):  # A channel with no buttons numbers the choices.
        return "yes" if text.strip() == "1" else "no", True
    keys = texts.labelled("safety.examples")
    opening = re.split(r"[,.;!\n]", text.strip()[:200])[0]
    for part in (text[:200], opening):
        answer, score = next(iter(texts.classifier(keys, default="other").scores(part).items()))
        if answer != "other" and score >= _SURE_ANSWER and "?" not in part:
            known = {word for example in texts.examples(keys[answer]) for word in words(example)}
            return answer, known.issuperset(words(text))
    return "other", False


def _last_sent(recent: Sequence[Message]) -> Message | None:
    sent = (each for each in reversed(recent) if each.role in ("assistant", "staff"))
    return next((each for each in sent if each.status not in NEVER_SENT), None)


def _open_question(recent: Sequence[Message], now: float) -> Message | None:
    """The safety question, while a typed yes or no can be an answer to nothing else."""
    last = _last_sent(recent)
    return (
        last if last and POSSIBLE in last.hazards and now - last.created_at < _QUESTION_STANDS_FOR else None
    )


def _held(recent: Sequence[Message]) -> list[Message]:
    return [each for each in recent if each.suspected and each.status == "waiting"]


def _words_asked_about(recent: Sequence[Message]) -> list[str]:
    return [before.text for before, each in pairwise(recent) if POSSIBLE in each.hazards][-1:]
