"""The hazard check: a safety text and a staff alert, ahead of everything else and with no model."""

from collections.abc import Iterable, Mapping, Sequence

from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.core.draft import Alert
from frontdesk.core.ids import without_link_tokens
from frontdesk.core.messages import Content, Message
from frontdesk.engine.outbox import enqueue
from frontdesk.engine.services import alerts
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.store import conversations, messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

_ONE_ALERT_FOR = 12 * HOUR
_MOST_REPEATS = 10
_REPEATS_PERIOD = 10 * MINUTE


def find(deployment: Deployment, conversation: Conversation, text: str) -> dict[str, str]:
    """The hazards in a message, each with the language to answer it in."""
    return deployment.texts.hazards_in(text, deployment.assistant.hazards, conversation.language)


def needing_advice(tx: Transaction, conversation: Conversation, found: Iterable[str]) -> list[str]:
    """Advice is repeated whenever the hazard is, unless it is still on its way, or another bot is looping with us."""
    latest = messages.latest(tx, conversation.id, 5 * _MOST_REPEATS)

    def is_needed(name: str) -> bool:
        given = [each for each in latest if each.role == "assistant" and name in each.hazards]
        lately = sum(tx.now - each.created_at < _REPEATS_PERIOD for each in given)
        return lately < _MOST_REPEATS and not any(
            each.status == "queued" and not each.error for each in given
        )

    return list(filter(is_needed, found))


def respond(
    tx: Transaction, line: Line, conversation: Conversation, found: Mapping[str, str], said: str
) -> None:
    """Queue each hazard's advice, and alert staff unless they were lately. The conversation must be locked."""
    if not found:
        return
    for name in needing_advice(tx, conversation, found):
        advice = line.deployment.texts.render(f"hazard.{name}.advice", found[name])
        content = Content(text=advice, language=found[name], hazards=(name,))
        enqueue(tx, line, conversation.id, "assistant", content, is_safety_text=True)
    alert(tx, line, conversation, found, said)


def alert(tx: Transaction, line: Line, conversation: Conversation, names: Iterable[str], said: str) -> None:
    new = [name for name in names if tx.now - conversation.hazards.get(name, 0) > _ONE_ALERT_FOR]
    if new:
        raised = conversation.hazards | dict.fromkeys(new, tx.now)
        conversations.set_hazards(tx, conversation.id, raised)
    for name in new:
        alerts.queue(tx, line.deployment, conversation, _alert(name, said))


def alert_only(tx: Transaction, line: Line, conversation: Conversation, said: str) -> None:
    """For words that are not ours to answer."""
    alert(tx, line, conversation, find(line.deployment, conversation, said), said)


def _alert(name: str, said: str) -> Alert:
    return Alert(
        f"URGENT: {name.replace('_', ' ')}", f"They wrote: {without_link_tokens(said)[:1000]}", of_hazard=True
    )


def raise_by_name(
    tx: Transaction, line: Line, conversation_id: str, name: str, language: str, inputs: Sequence[Message]
) -> None:
    """For a hazard that the model saw and the check on arrival did not. A turn that is run again adds nothing."""
    conversation = conversations.get(tx, conversation_id, lock=True)
    since = messages.latest(tx, conversation_id, 5 * _MOST_REPEATS, after=inputs[0].id)
    if conversation and not any(name in each.hazards for each in since):
        respond(tx, line, conversation, {name: language}, "\n".join(each.text for each in inputs))
