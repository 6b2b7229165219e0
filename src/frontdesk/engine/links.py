"""Turning a message's link references into URLs, at the last moment."""

from dataclasses import replace

from frontdesk.core.clock import DAY
from frontdesk.core.messages import Message
from frontdesk.core.texts import escape
from frontdesk.store import links
from frontdesk.store.transaction import Transaction

LIFETIME = DAY


def link_paths(tx: Transaction, conversation_id: str, message: Message) -> list[tuple[str, str]]:
    """Each link's label and path, with a new token. Showing a message again does not extend its links."""
    expires_at = (message.sent_at or tx.now) + LIFETIME
    return [
        (link.label, f"/r/{links.mint(tx, link.record_id, conversation_id, expires_at)}")
        for link in message.links
    ]


def as_markdown(tx: Transaction, conversation_id: str, message: Message, site_url: str) -> str:
    """A message that is leaving for the customer, with its links written out."""
    text = message.text if message.role == "assistant" else escape(message.text)
    if not message.links:
        return text
    paths = link_paths(tx, conversation_id, replace(message, sent_at=None))
    return "\n\n".join([text, *(f"{label}: <{site_url}{path}>" for label, path in paths)])
