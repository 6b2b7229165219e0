"""The urgent check: a safety text and a staff alert, ahead of everything else and with no model."""

from collections.abc import Mapping

from frontdesk.core.clock import HOUR
from frontdesk.core.draft import Alert
from frontdesk.core.ids import without_link_tokens
from frontdesk.core.messages import Content
from frontdesk.engine import alerts
from frontdesk.engine.deployment import Deployment, Line
from frontdesk.engine.outbox import enqueue
from frontdesk.store import conversations, traces
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

_SAME_DANGER_FOR = 12 * HOUR


def find(deployment: Deployment, conversation: Conversation, text: str, now: float) -> dict[str, str]:
    """The hazards in a message that were not raised lately, each with the language to answer it in."""
    watched = [name for name in deployment.assistant.hazards if is_new(conversation, name, now)]
    # The phrase that matched shows which language they read, even if the conversation was in another.
    return deployment.texts.hazards_in(text, watched, conversation.language) if watched else {}


def is_new(conversation: Conversation, name: str, now: float) -> bool:
    return now - conversation.hazards.get(name, 0) > _SAME_DANGER_FOR


def respond(
    tx: Transaction, line: Line, conversation: Conversation, found: Mapping[str, str], said: str
) -> None:
    """Queue each hazard's advice, and alert staff. The conversation must be locked."""
    if not found:
        return
    conversations.note(
        tx, conversation.id, urgent=True, hazards=conversation.hazards | dict.fromkeys(found, tx.now)
    )
    for name, language in found.items():
        advice = line.deployment.texts.render(f"hazard.{name}.advice", language)
        enqueue(
            tx,
            line,
            conversation.id,
            "assistant",
            Content(text=advice, language=language, hazards=(name,)),
            urgent=True,
        )
        alerts.queue(tx, line, conversation, _alert(name, said))


def alert_only(tx: Transaction, line: Line, conversation: Conversation, said: str) -> None:
    """For words that are not ours to answer. The advice is still owed if the conversation comes back to us."""
    for name in find(line.deployment, conversation, said, tx.now):
        key = f"{conversation.id}:{name}:{tx.now // _SAME_DANGER_FOR}"
        if traces.first_sight(tx, line.channel.name, key) or not conversation.urgent:
            conversations.note(tx, conversation.id, urgent=True)
            alerts.queue(tx, line, conversation, _alert(name, said))


def _alert(name: str, said: str) -> Alert:
    return Alert(f"URGENT: {name.replace('_', ' ')}", f"They wrote: {without_link_tokens(said)[:1000]}")


def raise_by_name(
    tx: Transaction, line: Line, conversation_id: str, name: str, language: str, said: str
) -> bool:
    """For a danger that the model saw and the phrase lists did not. False if it was raised lately."""
    conversation = conversations.get(tx, conversation_id, lock=True)
    if conversation is None or not is_new(conversation, name, tx.now):
        return False
    respond(tx, line, conversation, {name: language}, said)
    return True
