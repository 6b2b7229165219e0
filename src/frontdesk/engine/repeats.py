"""Telling whether a provider's event is news, where its id does not say."""

import re

from frontdesk.channels import render_markdown
from frontdesk.core.events import Incoming, StaffEcho
from frontdesk.core.messages import Message
from frontdesk.engine.deployment import Line
from frontdesk.store import conversations, messages, outbox, traces
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

_RECENT = 50
_OPENING = 60
"""Enough characters to know a part of a long message by."""


def withdraw_placeholder(tx: Transaction, conversation: Conversation, event: Incoming) -> bool:
    """If a placeholder holds this message's id, make way for the message. Returns whether one did."""
    stored = None if event.content.placeholder else messages.by_external_id(tx, conversation.id, event.id)
    if not (stored and stored.placeholder):
        return False
    messages.change(tx, stored.id, external_id=None)
    if stored.status == "waiting":
        messages.change(tx, stored.id, status="retracted", due_at=None)
        conversations.interrupt(tx, conversation.id)
    return True


def latest_wording(tx: Transaction, conversation: Conversation, original: Message) -> str:
    """An edit of a message that was already answered is stored as a later message that quotes it."""
    for later in reversed(messages.latest(tx, conversation.id, _RECENT, after=original.id)):
        quoted = later.quote
        if (
            later.edited
            and quoted is not None
            and original.text.startswith(quoted)
            and (quoted or not original.text)
        ):
            return later.text
    return original.text


def is_from_staff(tx: Transaction, line: Line, conversation: Conversation, echo: StaffEcho) -> bool:
    """For an echo that may be of a send of ours. When in doubt it is ours, which silences nobody."""
    recent = messages.latest(tx, conversation.id, _RECENT)
    if not recent or echo.at < int(min(each.sent_at or each.created_at for each in recent)):
        return False  # It is older than anything that we could compare it with.
    sends = [each for each in recent if each.role in ("assistant", "staff") and each.sent_at]
    if any(_carried(tx, conversation, message, echo) for message in sends):
        traces.first_sight(tx, line.channel.name, echo.id)  # Its later statuses need no comparing.
        return False
    # An echo can outrun the answer to its send. The provider reports it again, and by then we know the id.
    return all(message.status != "sending" for message in sends)


def _carried(tx: Transaction, conversation: Conversation, message: Message, echo: StaffEcho) -> bool:
    """Whether the echo is of this message. We hold the id of only its last part and its last try."""
    if message.external_id == echo.id:
        return True
    heard = _unmarked(echo.content.text)
    said = _unmarked(render_markdown(message.text) if message.role == "assistant" else message.text)
    # Links, sources and choices are added after the text.
    begins_alike = heard.startswith(said)
    if not (heard and (begins_alike or heard[:_OPENING] in said)):
        return False
    delivery = outbox.get(tx, conversation.id, message.id)
    return heard == said or bool(delivery and (delivery.parts > 1 or (delivery.doubts and begins_alike)))


def _unmarked(text: str) -> str:
    return re.sub(r"[\s*_~`]", "", text)
