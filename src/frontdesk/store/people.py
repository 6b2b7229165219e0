"""People, and the ids by which providers know them."""

from collections.abc import Sequence

from sqlalchemy import bindparam, delete, insert, select, update

from frontdesk.core.events import Sender
from frontdesk.core.ids import new_id
from frontdesk.core.messages import Person
from frontdesk.store.merging import merge
from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import aliases, people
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
