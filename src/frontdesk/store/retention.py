"""Deleting what has outlived its setting. Rows are found by a reader, so a writer is held only for a small batch."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence

from sqlalchemy import (
    ColumnElement,
    Executable,
    Table,
    and_,
    delete,
    exists,
    select,
    tuple_,
    update,
)

from frontdesk.config import Retention
from frontdesk.core.clock import DAY
from frontdesk.store import erasure, media, schema
from frontdesk.store.database import Store
from frontdesk.store.schema import conversations, counters, messages, people, records, unanswered
from frontdesk.store.transaction import AnyRow, Transaction

SEEN_DAYS = 30
"""Meta delivers a webhook again for up to 7 days."""
COUNTER_DAYS = 400
BATCH = 200


async def prune(store: Store, keep: Retention) -> dict[str, int]:
    """Returns how many rows went from each table. Several processes may do this at once."""
    now, removed = store.clock.now(), Counter[str]()
    if keep.people_days:
        idle = _idle(now - keep.people_days * DAY)
        async for batch in _batches(store, people, idle):
            for (id,) in batch:
                removed.update(await erasure.forget(store, id, "the retention setting", only_if=idle))
    for table, expired in _expired(keep, now):
        async for batch in _batches(store, table, expired):
            gone = await store.write(_delete, table, expired, batch)
            if table is schema.media:
                await asyncio.to_thread(media.remove, store.data_dir, [id for (id,) in gone])
            removed[table.name] += len(gone)
    # Files from before there was a quota have no size yet.
    async for batch in _batches(
        store, schema.media, schema.media.c.size.is_(None) & (schema.media.c.status == "ready")
    ):
        await store.write(media.measure, store.data_dir, [id for (id,) in batch])
    if removed[schema.media.name]:
        await store.write(media.recount)
    if removed[messages.name]:
        await erasure.scrub(store)
    return dict(+removed)


def _expired(keep: Retention, now: float) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    def before(*days: float | None) -> float:
        return now - min(each for each in days if each is not None) * DAY

    def date(days: float) -> str:
        return time.strftime("%Y-%m-%d", time.gmtime(before(days)))

    # Traces and raw webhooks repeat what messages say, so they never outlast them.
    yield schema.webhooks, schema.webhooks.c.created_at < before(keep.webhooks_days, keep.messages_days)
    yield schema.turns, schema.turns.c.started_at < before(keep.traces_days, keep.messages_days)
    yield schema.seen, schema.seen.c.created_at < before(SEEN_DAYS)
    yield schema.links, schema.links.c.expires_at < now
    yield schema.sessions, schema.sessions.c.expires_at < now
    yield schema.sign_in_attempts, schema.sign_in_attempts.c.created_at < before(1)
    period = counters.c.period
    by_minute = period.like("____-__-__T%") & (period < date(0))
    yield counters, by_minute | (period.like("____-__%") & (period < date(COUNTER_DAYS)))
    if keep.audit_days:
        yield schema.audit, schema.audit.c.created_at < before(keep.audit_days)
    if keep.messages_days:
        yield from _said_before(before(keep.messages_days))


def _said_before(cut: float) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    m, file, jobs = messages.c, schema.media.c, schema.jobs.c
    yield messages, (m.created_at < cut) & m.due_at.is_(None)
    yield schema.jobs, (jobs.created_at < cut) & jobs.due_at.is_(None)
    asked = (m.conversation_id == unanswered.c.conversation_id) & (m.turn_id == unanswered.c.turn_id)
    yield unanswered, ~exists().where(asked)
    in_a_record = exists().where(
        conversations.c.id == file.conversation_id,
        records.c.owner == conversations.c.person_id,
        records.c.data.contains(file.id),
    )
    in_a_message = exists().where(m.conversation_id == file.conversation_id, m.extras.contains(file.id))
    yield schema.media, (file.created_at < cut) & ~in_a_record & ~in_a_message


def _idle(since: float) -> ColumnElement[bool]:
    """Someone with an account, or with a reminder still to come, is not idle."""
    c, aliases = conversations.c, schema.aliases.c
    theirs = c.person_id == people.c.id
    return (
        (people.c.created_at < since)
        & ~exists().where(theirs, c.updated_at >= since)
        & ~exists().where(theirs, schema.timers.c.conversation_id == c.id)
        & ~exists().where(records.c.owner == people.c.id, records.c.updated_at >= since)
        & ~exists().where(
            aliases.person_id == people.c.id, aliases.alias == "account:" + schema.accounts.c.id
        )
    )


async def _batches(
    store: Store, table: Table, condition: ColumnElement[bool]
) -> AsyncIterator[Sequence[AnyRow]]:
    """The keys of the matching rows, in one pass over the table."""
    key = table.primary_key.columns
    first = page = select(*key).where(condition).order_by(*key).limit(BATCH)
    while batch := await store.read(_all, page):
        yield batch
        page = first.where(tuple_(*key) > tuple(batch[-1]))


def _all(tx: Transaction, statement: Executable) -> Sequence[AnyRow]:
    return tx.run(statement).all()


def _delete(
    tx: Transaction, table: Table, expired: ColumnElement[bool], keys: Sequence[AnyRow]
) -> Sequence[AnyRow]:
    key = table.primary_key.columns
    # SQLite uses no index for a list of pairs.
    chosen = and_(expired, *(column.in_({row[number] for row in keys}) for number, column in enumerate(key)))
    if table is messages:  # A summary would keep what the deleted messages said.
        summarised = exists().where(
            chosen,
            messages.c.conversation_id == conversations.c.id,
            messages.c.id <= conversations.c.summary_through,
        )
        within = conversations.c.id.in_(select(messages.c.conversation_id).where(chosen))
        tx.run(update(conversations).where(within, summarised).values(summary=None, summary_through=0))
    return _all(tx, delete(table).where(chosen).returning(*key))
