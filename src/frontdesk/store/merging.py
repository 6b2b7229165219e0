"""Two people turn out to be one, when a provider names their ids together or staff link them."""

from sqlalchemy import delete, func, select, update

from frontdesk.core.messages import Person
from frontdesk.store import conversations, facts, schema
from frontdesk.store.conversations import Conversation
from frontdesk.store.schema import aliases, people, record_keys, records, timers
from frontdesk.store.transaction import Transaction

_LEAST_TO_MOST_STAFFED = ("closed", "bot", "handoff", "takeover")


def merge(tx: Transaction, person: Person, *, into: str) -> None:
    """Give everything of one person's to another. Two conversations on the same route become one."""
    for moved in conversations.of_person(tx, person.id):
        if kept := conversations.find(tx, moved.route, into, lock=True):
            join(tx, moved, kept)
        else:
            conversations.interrupt(tx, moved.id, person_id=into)
    for column in (aliases.c.person_id, records.c.owner, record_keys.c.owner):
        tx.run(update(column.table).where(column == person.id).values({column: into}))
    gaps = {name: func.coalesce(people.c[name], getattr(person, name)) for name in ("name", "phone", "email")}
    tx.run(update(people).where(people.c.id == into).values(gaps))
    tx.run(delete(people).where(people.c.id == person.id))


def successor(tx: Transaction, conversation_id: str) -> str:
    """Its own id, unless it has been joined to another. Alerts that were sent before that hold the old one."""
    kept = facts.get(tx, f"joined:{conversation_id}")
    return successor(tx, kept) if kept else conversation_id


def join(tx: Transaction, moved: Conversation, kept: Conversation) -> None:
    """Make two conversations one."""
    # Where they differ, the one that the customer last wrote in holds: its question is the one they will answer.
    older, newer = sorted((kept, moved), key=lambda each: (each.window_opened_at or 0, each.updated_at))
    set_again = select(timers.c.name).where(timers.c.conversation_id == newer.id)
    tx.run(delete(timers).where(timers.c.conversation_id == older.id, timers.c.name.in_(set_again)))
    for table in schema.metadata.tables.values():
        if "conversation_id" in table.c:
            tx.run(update(table).where(table.c.conversation_id == moved.id).values(conversation_id=kept.id))
    tx.run(delete(schema.conversations).where(schema.conversations.c.id == moved.id))
    facts.put(tx, f"joined:{moved.id}", kept.id)
    staffed = max(kept, moved, key=lambda each: _LEAST_TO_MOST_STAFFED.index(each.status))
    conversations.interrupt(
        tx,
        kept.id,
        address=newer.address,
        language=newer.language or older.language,
        state=newer.state | {"memory": older.state.get("memory", {}) | newer.state.get("memory", {})},
        hazards=older.hazards | newer.hazards,
        summary="\n".join(filter(None, (older.summary, newer.summary))) or None,
        summary_through=min(kept.summary_through, moved.summary_through),
        window_opened_at=newer.window_opened_at,
        status=staffed.status,
        handoff_reason=staffed.handoff_reason or kept.handoff_reason or moved.handoff_reason,
        claimed_by=staffed.claimed_by,
        staff_at=staffed.staff_at,
        opted_out=kept.opted_out or moved.opted_out,
        restored=newer.restored,
        unread=kept.unread + moved.unread,
        urgent=kept.urgent or moved.urgent,
    )
    tx.changed.add(moved.id)
    tx.wake("turn", kept.id)
    tx.wake("send", kept.id)
    tx.wake("safety", kept.id)
