"""What makes the reply path cheap must not make it any less right."""

import asyncio
import sqlite3
import threading
from functools import partial
from types import SimpleNamespace

import pytest
from sqlalchemy import delete, insert, text

from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.store import conversations, counters, database, messages, people, schema, search
from frontdesk.store.conversations import Route
from frontdesk.store.database import Store, StoreError
from frontdesk.store.migrate import migrate
from frontdesk.store.prepared import Prepared
from frontdesk.store.transaction import quick


@pytest.fixture
async def sqlite(tmp_path):
    async with Store(tmp_path) as store:
        yield store


async def test_a_quick_write_waits_for_another_process_and_leaves_the_loop_free(sqlite, tmp_path):
    other = sqlite3.connect(tmp_path / "frontdesk.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    write = asyncio.ensure_future(sqlite.write(quick(partial(counters.add_and_get)), "total", "today", 1))
    await asyncio.sleep(0.05)
    assert not write.done()
    assert await sqlite.read(quick(partial(counters.get)), "total", "today") == 0

    other.close()
    assert await write == await sqlite.read(quick(partial(counters.get)), "total", "today") == 1


async def test_a_commit_that_fails_is_undone_and_the_next_goes_ahead(sqlite):
    def fail_at_the_commit(tx):
        counters.add(tx, "total", "today", 10)
        verdicts = iter([sqlite3.SQLITE_DENY])
        tx.driver.set_authorizer(lambda *_: next(verdicts, sqlite3.SQLITE_OK))

    with pytest.raises(StoreError, match="not authorized"):
        await sqlite.write(quick(fail_at_the_commit))
    assert await sqlite.write(quick(partial(counters.add_and_get)), "total", "today", 1) == 1


async def test_a_group_that_runs_out_of_time_goes_on_in_order_in_another_commit(sqlite, monkeypatch):
    monkeypatch.setattr(database, "_GROUP_SECONDS", -1)
    commits = []
    sqlite.observers.append(SimpleNamespace(committing=id, committed=commits.append))

    def count(tx, number):
        if number == 3:
            raise ValueError(number)
        return counters.add_and_get(tx, "total", "today", 1)

    results = await asyncio.gather(*(sqlite.write(quick(count), n) for n in range(6)), return_exceptions=True)
    assert isinstance(results.pop(3), ValueError)
    assert (results, len(commits)) == ([1, 2, 3, 4, 5], 5)


@pytest.mark.parametrize(("statements", "on_the_loop"), [(5, True), (500, False)])
async def test_a_quick_operation_with_much_to_do_is_moved_to_a_thread(sqlite, statements, on_the_loop):
    @quick
    def run(tx, statement, *arguments):
        for _ in range(statements):
            statement(tx, "total", "today", *arguments)
        return threading.current_thread() is threading.main_thread()

    assert await sqlite.write(run, counters.add, 1) == await sqlite.read(run, counters.get) == on_the_loop
    assert await sqlite.read(counters.get, "total", "today") == statements


async def test_an_operation_sees_what_others_in_its_group_have_tallied(store):
    def spend(tx):
        before = counters.get_tallied(tx, "dollars", "today")
        counters.tally(tx, "dollars", "today", 2)
        return before

    assert await store.write(quick(lambda tx: [spend(tx), spend(tx)])) == [0, 2]
    assert await store.write(quick(spend)) == 4


async def test_a_prepared_statement_fails_like_any_other(store):
    with pytest.raises(StoreError) as raised:
        await store.write(quick(partial(Prepared(insert(schema.people)).run)), id="my secret")
    assert "secret" not in str(raised.value)


def say(tx, *texts):
    person = people.identify(tx, "default", Sender(("web:1",), "1"))
    conversation = conversations.ensure(tx, Route("default", "shop", "web"), person, "1")
    return [messages.add(tx, conversation.id, "customer", "answered", Content(text=each)) for each in texts]


async def find(store, word):
    await search.catch_up(store)
    return list((await store.read(search.conversations_with, "default", word)).matches.values())


def check_the_index(tx):
    tx.run(text("INSERT INTO search_messages (search_messages, rank) VALUES ('integrity-check', 1)"))


async def test_search_follows_messages_that_change_before_and_after_they_are_indexed(sqlite):
    found = partial(find, sqlite)
    ids = await sqlite.write(say, *(f"word{n}x" for n in range(search.BATCH + 2)))
    for id in (ids[0], ids[-1]):
        await sqlite.write(messages.retract, id)
    assert [await found(f"word{n}x") for n in (0, 1, search.BATCH, search.BATCH + 1)] == [
        [],
        [2],
        [ids[-2]],
        [],
    ]

    await sqlite.write(say, "not indexed yet")
    await sqlite.write(lambda tx: tx.run(delete(schema.messages).where(schema.messages.c.id > 50)))
    assert await sqlite.write(say, "latecomer") == await found("latecomer") == [51]
    assert await found("word50x") == []
    await sqlite.write(check_the_index)


async def test_what_a_trigger_indexed_is_found_after_the_upgrade(tmp_path):
    store = Store(tmp_path)
    migrate(store.engine, "0008")
    with store.engine.begin() as connection:
        tx = store.transaction(connection)
        tx.run(
            text(  # Today's code would read columns that are not there yet.
                "INSERT INTO conversations (id, workspace, assistant, channel, person_id, address, status, state, "
                "hazards, version, arrivals, restarts, summary_through, opted_out, unread, created_at, updated_at) "
                "VALUES ('c', 'default', 'shop', 'web', :person, '1', 'bot', '{}', '{}', 0, 0, 0, 0, 0, 0, 0, 0)"
            ),
            person=people.identify(tx, "default", Sender(("web:1",), "1")),
        )
        messages.add(tx, "c", "customer", "answered", Content(text="earlier"))
    async with store:
        await store.write(say, "later")
        assert (await find(store, "earlier"), await find(store, "later")) == ([1], [2])
        await store.write(check_the_index)
