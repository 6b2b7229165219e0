import asyncio
import threading
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect, text

from frontdesk import FrontdeskError
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.store import counters, facts, messages, people, schema, traces
from frontdesk.store.database import Store, StoreError
from frontdesk.store.migrate import migrate
from frontdesk.store.transaction import quick


async def test_the_migrations_build_the_schema_that_the_code_declares(store):
    def differences(tx):
        # The full-text index differs between the databases, so only the migration describes it.
        options = {"include_name": lambda name, *_: not (name or "").startswith("search_")}
        return compare_metadata(MigrationContext.configure(tx.connection, opts=options), schema.metadata)

    assert await store.read(differences) == []


@pytest.mark.parametrize("table", [schema.messages, schema.conversations], ids=str)
async def test_the_migrations_build_the_checks_that_the_code_declares(store, table):
    built = await store.read(lambda tx: inspect(tx.connection).get_check_constraints(table.name))
    declared = {each.name for each in table.constraints if hasattr(each, "sqltext")}
    assert {each["name"] for each in built} == declared


async def test_a_message_in_an_impossible_state_is_refused(store):
    def add(tx, role, status, columns):
        return messages.add(tx, "c", role, status, Content(text="Hello"), **columns)

    assert await store.write(add, "assistant", "queued", {"due_at": 1, "part": 1, "parts": 2})
    for impossible in [
        ("robot", "sent", {}),
        ("customer", "sent", {}),
        ("assistant", "answered", {}),
        ("customer", "waiting", {}),
        ("assistant", "sent", {"due_at": 1}),
        ("assistant", "sent", {"part": 1}),
        ("assistant", "sent", {"part": -1}),
    ]:
        with pytest.raises(StoreError):
            await store.write(add, *impossible)


def test_adding_the_checks_mends_old_rows_and_keeps_sqlites_triggers_and_indexes(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/old.db")
    listed = text("SELECT name, sql FROM sqlite_master WHERE type IN ('index', 'trigger') ORDER BY name")
    row = {"conversation_id": "c", "role": "assistant", "status": "failed", "text": "Hi", "created_at": 1}
    row |= {"urgent": False, "parts": 1, "attempts": 0, "doubts": 0}
    migrate(engine, to="0012")
    with engine.begin() as connection:
        before = connection.execute(listed).all()
        connection.execute(schema.messages.insert(), [row | {"part": part} for part in (-1, 0, 2)])

    migrate(engine, to="0013")

    with engine.begin() as connection:
        assert connection.execute(listed).all() == before
        assert connection.execute(text("SELECT part, parts FROM messages")).all() == [(0, 1), (0, 1), (2, 3)]
    engine.dispose()


async def test_data_is_there_after_reopening(tmp_path, database_url):
    async with Store(tmp_path, database_url) as store:
        await store.write(facts.put, "colour", {"name": "añil"})
    async with Store(tmp_path, database_url) as store:
        assert await store.read(facts.get, "colour") == {"name": "añil"}


async def test_a_newer_schema_is_refused(store, tmp_path, database_url):
    await store.write(lambda tx: tx.run(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(FrontdeskError, match="newer Frontdesk"):
        await Store(tmp_path / "data", database_url).__aenter__()


@pytest.mark.parametrize("marked", [lambda operation: operation, quick], ids=["plain", "quick"])
@pytest.mark.parametrize("add", [counters.add, counters.tally])
async def test_a_failing_operation_undoes_its_own_writes_and_no_others(store, marked, add):
    @marked
    def count(tx, number):
        add(tx, "total", "today", 1)
        if number % 10 == 0:
            raise ValueError(number)

    results = await asyncio.gather(*(store.write(count, n) for n in range(100)), return_exceptions=True)

    assert [n for n, result in enumerate(results) if result] == list(range(0, 100, 10))
    assert await store.read(counters.get, "total", "today") == 90


async def test_a_key_is_new_exactly_once(store):
    sightings = await asyncio.gather(*(store.write(traces.first_sight, "page", "m_1") for _ in range(20)))
    assert sorted(sightings) == [False] * 19 + [True]


async def test_simultaneous_first_messages_make_one_person(store):
    sender = Sender(("messenger:1:2",), "2")
    ids = await asyncio.gather(*(store.write(people.identify, "default", sender) for _ in range(12)))
    assert len(set(ids)) == 1


async def test_a_database_error_does_not_quote_the_data(store):
    with pytest.raises(StoreError) as raised:
        await store.write(
            lambda tx: tx.run(text("INSERT INTO facts (name) VALUES (:name)"), name="my secret")
        )
    assert "secret" not in str(raised.value)


async def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Cannot open the database"):
        await Store(tmp_path / "file" / "data").__aenter__()


async def test_when_commits_fail_no_operation_is_run_over_and_over(store):
    def refuse(tx):
        raise StoreError("The disk is full")

    runs, queued = [], threading.Event()
    store.observers.append(SimpleNamespace(committing=refuse))
    writes = [asyncio.create_task(store.write(lambda tx: runs.append(queued.wait(10)))) for _ in range(30)]
    await asyncio.sleep(0)
    queued.set()

    failures = await asyncio.gather(*writes, return_exceptions=True)
    assert all(isinstance(each, StoreError) for each in failures)
    assert len(runs) <= 2 * len(writes)
