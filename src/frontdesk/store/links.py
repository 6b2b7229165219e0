"""Private links to records. Only a token's hash is kept."""

from sqlalchemy import insert, select

from frontdesk.core.ids import digest, new_link_token
from frontdesk.store.schema import links, records
from frontdesk.store.transaction import Transaction


def mint(tx: Transaction, record_id: str, conversation_id: str, expires_at: float) -> str:
    token = new_link_token()
    row = {"record_id": record_id, "conversation_id": conversation_id, "expires_at": expires_at}
    tx.run(insert(links), token_hash=digest(token), **row)
    return token


def resolve(tx: Transaction, token: str) -> tuple[str, str, str] | None:
    """The conversation, record kind and record id behind a token that is still good."""
    alive = (
        select(links.c.conversation_id, records.c.kind, records.c.id)
        .join(records, records.c.id == links.c.record_id)
        .where(
            links.c.token_hash == digest(token), links.c.expires_at > tx.now, records.c.deleted_at.is_(None)
        )
    )
    row = tx.run(alive).first()
    return (row.conversation_id, row.kind, row.id) if row else None
