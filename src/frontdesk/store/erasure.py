"""Finding a person from whatever an operator was given, and removing them.

A table is theirs by the names of its columns, so a new table is covered without being listed.
"""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Select,
    Table,
    bindparam,
    delete,
    func,
    or_,
    select,
    text,
    update,
)

from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.core.messages import Person
from frontdesk.store import audit as trail
from frontdesk.store import forgotten, media, schema
from frontdesk.store import people as persons
from frontdesk.store.database import Store
from frontdesk.store.schema import (
    accounts,
    aliases,
    audit,
    conversations,
    messages,
    people,
    records,
    webhooks,
)
from frontdesk.store.traces import BROUGHT
from frontdesk.store.transaction import Transaction

_PHONE = re.compile(r"\+?[\d ().-]{7,}")

_LINKS = {
    "record_id": records,
    "message_id": messages,
    "conversation_id": conversations,
    "account_id": accounts,
    "person_id": people,
    "owner": people,
}
# Each is emptied after the tables that are found through it.
_LAST = (records, messages, conversations, accounts, aliases, people)
_MERGED_PAGES = 200
_NOBODY = "a forgotten person"


@dataclass(frozen=True, slots=True)
class Candidate:
    person: Person
    workspace: str
    channels: list[str]
    guess: str | None
    """Why it may be them, if what was given is not exactly an id of theirs."""


def find_people(tx: Transaction, given: str) -> list[Candidate]:
    """Those who have it as an id. If nobody does, those whose number ends with it or whose records hold it."""
    given = given.strip().replace("\0", "")
    digits = re.sub(r"\D", "", given).lstrip("0") if _PHONE.fullmatch(given) else ""
    found: dict[str, str | None] = {
        id: None for each in _exact(given, digits) for id in tx.run(each).scalars()
    }
    if not found:
        found = dict(_guesses(tx, given, digits if len(digits) >= 7 else ""))
    return [_match(tx, id, guess) for id, guess in found.items()]


def _exact(given: str, digits: str) -> Iterator[Select[str]]:
    c, last = conversations.c, given.rstrip("/").rpartition("/")[2]  # A console address ends with an id.
    yield select(people.c.id).where((people.c.id == last) | (func.lower(people.c.email) == given.lower()))
    yield select(c.person_id).where((c.id == last) | (c.address == given))
    yield select(records.c.owner).join(people, people.c.id == records.c.owner).where(records.c.id == last)
    for id in filter(None, (given, digits and f"+{digits}")):
        ends = func.substr(aliases.c.alias, func.length(aliases.c.alias) - len(id)) == f":{id}"
        yield select(aliases.c.person_id).where((aliases.c.alias == id) | ends)
    if digits:
        yield select(people.c.id).where(people.c.phone == f"+{digits}")


def _guesses(tx: Transaction, given: str, digits: str) -> Iterator[tuple[str, str]]:
    owned = select(records.c.owner, records.c.data).join(people, people.c.id == records.c.owner)
    if digits:
        for id in tx.run(select(people.c.id).where(people.c.phone.endswith(digits))).scalars():
            yield id, "their number ends that way"
        # As it was typed into a form: with any separators, and perhaps without the country.
        pattern = re.compile(r"[ ().-]*".join(digits[-9:]) + r"(?!\d)")
    elif "@" in given:
        pattern = re.compile(rf"(?<![\w.+-]){re.escape(given)}(?!\.?\w)", re.IGNORECASE)
    else:
        return
    for owner, data in tx.run(owned.execution_options(yield_per=1000)):
        if pattern.search(data):
            yield owner, "one of their records holds it"


def _match(tx: Transaction, id: str, guess: str | None) -> Candidate:
    workspace = tx.run(select(people.c.workspace).where(people.c.id == id)).scalar_one()
    channels = tx.run(select(conversations.c.channel).where(conversations.c.person_id == id)).scalars()
    return Candidate(persons.get(tx, id), workspace, sorted(channels), guess)


@dataclass(frozen=True, slots=True)
class _Removed:
    files: Sequence[str]
    rows: dict[str, int]


def theirs(table: Table, person_id: str) -> ColumnElement[bool] | None:
    """The condition for a person's rows. None if the table has no column that leads to a person."""
    if table is people:
        return people.c.id == person_id
    if table is accounts:  # Only a member's account is removed. Staff keep theirs.
        named = select(aliases.c.alias).where(aliases.c.person_id == person_id)
        return ("account:" + accounts.c.id).in_(named) & (accounts.c.role == "member")
    found = [
        table.c[name].in_(select(parent.c.id).where(condition).correlate(None))
        for name, parent in _LINKS.items()
        if name in table.c and (condition := theirs(parent, person_id)) is not None
    ]
    return or_(*found) if found else None


def count(tx: Transaction, person_id: str) -> dict[str, int]:
    """Their rows in each table."""
    return {
        table.name: tx.run(select(func.count()).select_from(table).where(condition)).scalar_one()
        for table, condition in _personal(person_id)
    }


async def forget(
    store: Store, person_id: str, by: str, *, only_if: ColumnElement[bool] | None = None
) -> dict[str, int]:
    """Returns the rows removed from each table. The slow search is done before writers have to wait."""
    searched = await store.read(lambda tx: tx.run(select(func.max(webhooks.c.created_at))).scalar() or 0)
    bodies = await store.read(_webhooks_naming, person_id, 0)

    def remove(tx: Transaction) -> _Removed:
        _stop_arrivals(tx)
        person = select(people.c.workspace).where(people.c.id == person_id)
        if workspace := tx.run(person if only_if is None else person.where(only_if)).scalar():
            trail.add(tx, workspace, by, "forgot", "a person")
            return _remove(
                tx, workspace, person_id, bodies | _webhooks_naming(tx, person_id, searched - MINUTE)
            )
        return _Removed((), {})

    removed = await store.write(remove)
    await asyncio.to_thread(media.remove, store.data_dir, removed.files)
    return removed.rows


def forget_again(tx: Transaction, workspace: str, person_id: str) -> None:
    """Remove their rows from a backup that is being restored."""
    _remove(tx, workspace, person_id, _webhooks_naming(tx, person_id, 0))


async def scrub(store: Store) -> None:
    """SQLite overwrites deleted rows, but their words linger in its search index and its write-ahead log."""
    if store.engine.dialect.name == "sqlite":
        pages = -_MERGED_PAGES  # A negative number begins a merge of the whole index.
        while await store.write(_merge_search_index, pages):
            pages = _MERGED_PAGES
        await store.read(lambda tx: tx.run(text("PRAGMA wal_checkpoint(TRUNCATE)")).all())


def _merge_search_index(tx: Transaction, pages: int) -> bool:
    """False when there was nothing left to merge."""
    changes = select(func.total_changes())
    before: int = tx.run(changes).scalar_one()
    tx.run(text("INSERT INTO search_messages (search_messages, rank) VALUES ('merge', :pages)"), pages=pages)
    return int(tx.run(changes).scalar_one()) - before > 1


def _personal(person_id: str) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    for table in (*(each for each in schema.metadata.sorted_tables if each not in _LAST), *_LAST):
        if (condition := theirs(table, person_id)) is not None:
            yield table, condition


def _column(tx: Transaction, column: Column[Any], person_id: str) -> Sequence[Any]:
    condition = theirs(column.table, person_id)
    assert condition is not None
    return tx.run(select(column).where(condition)).scalars().all()


def _stop_arrivals(tx: Transaction) -> None:
    if not tx.sqlite:
        # Storing a message starts by reading these tables, so new ones queue behind us. We give up soon.
        tx.connection.exec_driver_sql("SET LOCAL lock_timeout = '3s'")
        tx.connection.exec_driver_sql("LOCK TABLE forgotten, aliases")


def _remove(tx: Transaction, workspace: str, person_id: str, raw: set[int]) -> _Removed:
    locked = select(conversations.c.id).where(conversations.c.person_id == person_id).with_for_update()
    tx.changed.update(tx.run(locked).scalars())

    # A provider's clock may be ahead of ours.
    written = (at for at in _column(tx, messages.c.sent_at, person_id) if at and at < tx.now + HOUR)
    forgotten.add(tx, workspace, _column(tx, aliases.c.alias, person_id), max([tx.now, *written]))
    tx.run_many(delete(webhooks).where(webhooks.c.id == bindparam("raw")), [{"raw": id} for id in raw])
    _anonymise_audit(tx, person_id)
    files = _column(tx, schema.media.c.id, person_id)
    rows = {table.name: tx.run(delete(table).where(its)).rowcount for table, its in _personal(person_id)}
    return _Removed(files, {**rows, webhooks.name: len(raw)})


def _webhooks_naming(tx: Transaction, person_id: str, since: float) -> set[int]:
    """Edits, reactions and redeliveries leave no message that points to their body, so their ids are looked for."""
    ids = {
        *(alias.rpartition(":")[2].lstrip("+") for alias in _column(tx, aliases.c.alias, person_id)),
        *_column(tx, conversations.c.address, person_id),
    }
    if not ids:
        return set()
    whole = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, ids))})(?!\w)")
    likely = select(webhooks.c.id, webhooks.c.body).where(
        webhooks.c.created_at >= since, or_(*(webhooks.c.body.contains(id, autoescape=True) for id in ids))
    )
    brought = (
        select(webhooks.c.id)
        .join(messages, BROUGHT)
        .join(conversations, conversations.c.id == messages.c.conversation_id)
        .where(conversations.c.person_id == person_id)
    )
    return {id for id, body in tx.run(likely) if whole.search(body)} | set(tx.run(brought).scalars())


def _anonymise_audit(tx: Transaction, person_id: str) -> None:
    """What staff did is kept, without whom they did it to."""
    theirs_ids = {
        person_id,
        *_column(tx, conversations.c.id, person_id),
        *_column(tx, records.c.id, person_id),
    }
    emails = _column(tx, accounts.c.email, person_id)
    entries = tx.run(select(audit.c.id, audit.c.path).where(audit.c.path.is_not(None)))
    about = [{"entry": id} for id, path in entries if not theirs_ids.isdisjoint(re.split(r"[/?#=&]", path))]
    unnamed = update(audit).values(subject=_NOBODY, path=None)
    tx.run_many(unnamed.where(audit.c.id == bindparam("entry")), about)
    if emails:
        tx.run(unnamed.where(audit.c.subject.in_(emails)))
        tx.run(update(audit).where(audit.c.actor.in_(emails)).values(actor=_NOBODY))
