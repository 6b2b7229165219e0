"""A reply leaves: `enqueue` stores it, `lane` sends it, `receipts` settle it, and `retries` see to failures."""

from frontdesk.core.messages import Content, Role
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import outbox
from frontdesk.store.transaction import Transaction


def enqueue(
    tx: Transaction,
    line: Line,
    conversation_id: str,
    role: Role,
    content: Content,
    *,
    turn_id: str | None = None,
    is_safety_text: bool = False,
) -> int:
    add = outbox.add_as_sent if line.channel.local else outbox.queue
    return add(tx, conversation_id, role, content, turn_id, is_safety_text=is_safety_text)
