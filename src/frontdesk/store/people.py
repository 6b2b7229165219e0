"""People, the ids by which providers know them, and merging two who turn out to be one."""

from collections.abc import Sequence

from sqlalchemy import bindparam, delete, func, insert, select, update

from frontdesk.core.events import Sender
from frontdesk.core.ids import new_id
from frontdesk.core.messages import Person
from frontdesk.store import conversations, facts, schema
from frontdesk.store.conversations import Conversation
from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import aliases, people, record_keys, records, timers
from frontdesk.store.transaction import Transaction

_PERSON = (people.c.id, people.c.name, people.c.phone, people.c.email)
_BY_ID = Prepared(select(*_PERSON).where(people.c.id == bindparam("id")))
_WITH_ALIAS = (
    select(*_PERSON, people.c.created_at)
    .join(aliases, aliases.c.person_id == people.c.id)
    .where(aliases.c.workspace == bindparam("workspace"), aliases.c.alias == bindparam("alias"))
)
_BY_ALIAS = Prepared(_WITH_ALIAS)
# The lock keeps a merge from removing someone to whom a message is being added.
_LOCK_BY_ALIAS = Prepared(_WITH_ALIAS.with_for_update(of=people))
_ADD = Prepared(insert(people))
_ADD_ALIAS = Prepared(insert(aliases))

_LEAST_TO_MOST_STAFFED = ("closed", "bot", "handoff", "takeover")


def get(tx: Transaction, id: str) -> Person:
    return Person(*_BY_ID.rows(tx, id=id)[0])


def find(tx: Transaction, workspace: str, names: Sequence[str]) -> Person | None:
    """The person with any of these aliases."""
    rows = (_BY_ALIAS.row(tx, workspace=workspace, alias=alias) for alias in names)
    return next((Person(*row[:4]) for row in rows if row), None)


def identify(tx: Transaction, workspace: str, sender: Sender) -> str:
    """The id of the person behind a sender. Aliases that a provider asserts together are one person."""
    rows = {alias: _LOCK_BY_ALIAS.row(tx, workspace=workspace, alias=alias) for alias in sender.aliases}
    known = sorted({tuple(row) for row in rows.values() if row}, key=lambda row: row[-1])  # Oldest first.
    given = {"name": sender.name, "phone": sender.phone, "email": sender.email}
    if known:
        person = Person(*known[0][:4])
        for other in known[1:]:
            merge(tx, Person(*other[:4]), into=person.id)
        if news := {name: value for name, value in given.items() if value and value != getattr(person, name)}:
            tx.run(update(people).where(people.c.id == person.id).values(news))
    else:
        person = Person(new_id(), **given)
        _ADD.run(tx, id=person.id, **given, workspace=workspace, created_at=tx.now)
    for alias, row in rows.items():
        if row is None:
            _ADD_ALIAS.run(tx, workspace=workspace, alias=alias, person_id=person.id)
    return person.id


def drop_aliases(tx: Transaction, person_id: str, names: Sequence[str]) -> None:
    tx.run(delete(aliases).where(aliases.c.person_id == person_id, aliases.c.alias.in_(names)))


def merge(tx: Transaction, person: Person, *, into: str) -> None:
    """Give everything of one person's to another. Two conversations on the same route become one."""
    for moved in conversations.of_person(tx, person.id):
        if kept := conversations.find(tx, moved.route, into, lock=True):
            join_conversations(tx, moved, kept)
        else:
            conversations.change(tx, moved.id, person_id=into)
    for column in (aliases.c.person_id, records.c.owner, record_keys.c.owner):
        tx.run(update(column.table).where(column == person.id).values({column: into}))
    gaps = {name: func.coalesce(people.c[name], getattr(person, name)) for name in ("name", "phone", "email")}
    tx.run(update(people).where(people.c.id == into).values(gaps))
    tx.run(delete(people).where(people.c.id == person.id))


def current_conversation_id(tx: Transaction, conversation_id: str) -> str:
    """Its own id, unless it has been joined to another. Alerts that were sent before that hold the old one."""
    kept = facts.get(tx, f"joined:{conversation_id}")
    return current_conversation_id(tx, kept) if kept else conversation_id


def join_conversations(tx: Transaction, moved: Conversation, kept: Conversation) -> None:
    """Make two conversations one."""
    # The conversation that the customer last wrote in wins, because they will answer its question next.
    older, newer = sorted((kept, moved), key=lambda each: (each.window_opened_at or 0, each.updated_at))
    set_again = select(timers.c.name).where(timers.c.conversation_id == newer.id)
    tx.run(delete(timers).where(timers.c.conversation_id == older.id, timers.c.name.in_(set_again)))
    for table in schema.metadata.tables.values():
        if "conversation_id" in table.c:
            tx.run(update(table).where(table.c.conversation_id == moved.id).values(conversation_id=kept.id))
    tx.run(delete(schema.conversations).where(schema.conversations.c.id == moved.id))
    facts.put(tx, f"joined:{moved.id}", kept.id)
    staffed = max(kept, moved, key=lambda each: _LEAST_TO_MOST_STAFFED.index(each.status))
    conversations.change(
        tx,
        kept.id,
        address=newer.address,
        language=newer.language or older.language,
        state=conversations.as_stored(newer.state.joined_with(older.state)),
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
        urgent=kept.has_hazard or moved.has_hazard,
    )
    tx.changed.add(moved.id)
    tx.wake("turn", kept.id)
    tx.wake("send", kept.id)
    tx.wake("safety", kept.id)
