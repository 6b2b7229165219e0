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


def replace_with_template(
    tx: Transaction, line: Line, conversation: Conversation, message: Message
) -> str | None:
    """Make a timer's message the channel's template for follow-ups. Otherwise returns why it cannot be sent."""
    offered = [each for each in line.channel.templates if each.follow_up]
    if not (offered and message.proactive) or message.template:
        return CLOSED
    template = max(offered, key=lambda each: each.language.partition("_")[0] == message.language)
    try:
        text, filled = template.fill({"message": render_markdown(message.text)})
    except FrontdeskError as error:
        return str(error)
    # History holds what the customer read, and their next words answer that, not the question it replaced.
    messages.rewrite(tx, message, text=escape(text), template=filled, choices=(), links=())
    messages.change(tx, message.id, status="queued", due_at=tx.now, part=0, error=None)
    conversations.forget_question(tx, conversation)
    return None
