"""What becomes of a message that is due after the provider's window has closed."""

from frontdesk.channels.markup import render_markdown
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.messages import Message
from frontdesk.core.texts import escape
from frontdesk.engine.deployment import Line
from frontdesk.store import conversations, messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

CLOSED = "The 24-hour window has closed"


def is_closed(line: Line, conversation: Conversation, now: float) -> bool:
    closes = line.window_closes(conversation)
    return closes is not None and now >= closes


def replace_or_fail(tx: Transaction, line: Line, conversation: Conversation, message: Message) -> None:
    """A follow-up becomes the channel's template for follow-ups. Anything else is left to staff."""
    try:
        _replace(tx, line, conversation, message)
    except FrontdeskError as error:
        messages.change(tx, message.id, status="failed", due_at=None, error=str(error))


def _replace(tx: Transaction, line: Line, conversation: Conversation, message: Message) -> None:
    offered = [each for each in line.channel.templates if each.follow_up]
    if not (offered and message.proactive) or message.template:
        raise FrontdeskError(CLOSED)
    template = max(offered, key=lambda each: each.language.partition("_")[0] == message.language)
    text, filled = template.fill({"message": render_markdown(message.text)})
    # History holds what the customer read, and their next words answer that, not the question it replaced.
    messages.rewrite(tx, message, text=escape(text), template=filled, choices=(), links=())
    messages.change(tx, message.id, status="queued", due_at=tx.now, part=0, error=None)
    conversations.forget_question(tx, conversation)
