import asyncio
import errno
import random
import zipfile

import pytest
from sqlalchemy import inspect, text

from frontdesk import FrontdeskError
from frontdesk.core.events import Sender
from frontdesk.store import counters, facts, media, people, schema, search
from frontdesk.store.backup import DERIVED, back_up, restore
from frontdesk.store.connections import connect
from frontdesk.store.database import Store
from frontdesk.store.migrate import migrate, revision_of
from tests.care.filled import ANA, command, everything, files_in, fill
from tests.engine import rosa


async def test_every_table_is_copied_or_rebuilt(store):
    tables = await store.read(lambda tx: inspect(tx.connection).get_table_names())
    assert {name for name in tables if not name.startswith(DERIVED)} == set(schema.metadata.tables)


async def test_a_running_installation_moves_to_the_other_database_and_back(open_rig, database_url, tmp_path):
    rig = await fill(open_rig, database_url)
    before, files = await rig.desk.store.read(everything), files_in(tmp_path / "data")
    elsewhere = tmp_path / "elsewhere"

    printed = await command("backup", "first.zip", folder=tmp_path, database_url=database_url)
    assert "2 conversations, 10 messages, 2 records, 2 files" in printed
    assert (tmp_path / "first.zip").stat().st_mode & 0o077 == 0
    await command("restore", tmp_path / "first.zip", "--moving", folder=elsewhere)
    async with Store(elsewhere / "data") as moved:
        assert await moved.read(everything) == before
        assert not await moved.write(search.index_more), "The first search would wait for the index"
        assert (await moved.read(search.conversations_with, "default", "said")).matches
        back_up(moved.engine, moved.data_dir, tmp_path / "second.zip")
    assert files_in(elsewhere / "data") == files

    await rig.customer("15550100003").send(rig.customer().provider.photo("15550100003", b"later"))
    await rig.stop()
    where = {"folder": tmp_path, "database_url": database_url}
    assert "--replace" in await command("restore", "second.zip", status=1, **where)
    await command("restore", "second.zip", "--replace", **where)
    await rig.start()
    assert await rig.desk.store.read(everything) == before
    assert files_in(tmp_path / "data") == files
    assert await rig.customer(ANA).say("again") == "You said again"


async def test_a_backup_is_one_moment_of_a_busy_database(store, tmp_path):
    def count_twice(tx):
        facts.put(tx, "total", counters.add_and_get(tx, "total", "ever", 1))

    await store.write(count_twice)
    saving = asyncio.create_task(asyncio.to_thread(back_up, store.engine, store.data_dir, tmp_path / "b.zip"))
    while not saving.done():
        await store.write(count_twice)
    await saving

    async with Store(tmp_path / "copy") as copy:
        restore(copy.engine, copy.data_dir, tmp_path / "b.zip")
        assert await copy.read(facts.get, "total") == await copy.read(counters.get, "total", "ever") > 0


async def test_a_damaged_archive_changes_nothing(open_rig, tmp_path):
    store = (await fill(open_rig, None)).desk.store
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    back_up(store.engine, store.data_dir, good)
    before, content = (await store.read(everything), files_in(store.data_dir)), good.read_bytes()

    def zipped(**members):
        with zipfile.ZipFile(bad, "w") as archive:
            for name, member in members.items():
                archive.writestr(name, member)
        return bad.read_bytes()

    database = zipfile.ZipFile(good).read("frontdesk.db")
    places = (200, *random.Random(0).sample(range(len(content) // 2, len(content) - 500), 5))
    for damaged in (
        b"",
        content[: len(content) // 2],
        *(content[:at] + bytes([content[at] ^ 255]) + content[at + 1 :] for at in places),
        zipped(),
        zipped(**{"frontdesk.db": b"not a database" * 100}),
        zipped(**{"frontdesk.db": database, "media/../../escaped": b""}),
    ):
        bad.write_bytes(damaged)
        with pytest.raises(FrontdeskError, match="damaged"):
            restore(store.engine, store.data_dir, bad, replace=True)

    assert (await store.read(everything), files_in(store.data_dir)) == before
    assert not list(store.data_dir.glob("frontdesk-unfinished-*"))


async def test_a_restore_that_is_refused_or_fails_keeps_rows_and_files_together(
    open_rig, tmp_path, monkeypatch
):
    store, archive = (await fill(open_rig, None)).desk.store, tmp_path / "b.zip"
    back_up(store.engine, store.data_dir, archive)

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async with Store(tmp_path / "other") as other:
        await other.write(people.identify, "default", Sender(aliases=("web:ben",), address="ben"))
        before = await other.read(everything)
        with pytest.raises(FrontdeskError, match="already holds data"):
            restore(other.engine, other.data_dir, archive)
        assert not media.on_disk(other.data_dir)

        monkeypatch.setattr(media, "write", full_disk)
        with pytest.raises(FrontdeskError, match="No space"):
            restore(other.engine, other.data_dir, archive, replace=True)
        assert await other.read(everything) == before


async def test_a_damaged_database_is_named_and_not_the_archive(tmp_path):
    async with Store(tmp_path) as store:
        back_up(store.engine, tmp_path, tmp_path / "b.zip")
    (tmp_path / "frontdesk.db").write_text("not a database" * 100)
    with pytest.raises(FrontdeskError, match=r"frontdesk\.db: file is not a database"):
        restore(store.engine, tmp_path, tmp_path / "b.zip", replace=True)


async def test_a_backup_overwrites_no_file_and_invents_no_database(tmp_path):
    (tmp_path / "kept.zip").write_text("kept")
    assert "already exists" in await command("backup", "kept.zip", folder=tmp_path, status=1)
    assert "no database" in await command("backup", folder=tmp_path, status=1)


async def test_a_backup_from_a_newer_version_is_refused(tmp_path):
    async with Store(tmp_path / "new") as newer, Store(tmp_path / "data") as store:
        await newer.write(lambda tx: tx.run(text("UPDATE alembic_version SET version_num = '9999'")))
        back_up(newer.engine, newer.data_dir, tmp_path / "b.zip")
        with pytest.raises(FrontdeskError, match="newer Frontdesk"):
            restore(store.engine, store.data_dir, tmp_path / "b.zip")


FIRST_SCHEMA_ROWS = """
INSERT INTO people VALUES ('p', 'default', 'Ana Peña', NULL, NULL, :now);
INSERT INTO aliases VALUES ('default', 'messenger:100000000000001:ana', 'p');
INSERT INTO conversations VALUES ('c', 'default', 'assistant', 'page', 'p', 'ana', 1, 2, 0, 'bot', 'en', '{}', '{}',
    NULL, 0, false, 1, NULL, NULL, :now, :now, :now);
INSERT INTO messages (conversation_id, role, status, text, created_at, sent_at, due_at, urgent, part, parts, attempts,
    doubts) VALUES ('c', 'customer', 'answered', 'a table for mañana', :now, :now, NULL, false, 0, 1, 0, 0),
    ('c', 'customer', 'waiting', 'still there?', :now, :now, :now, false, 0, 1, 0, 0);
INSERT INTO records VALUES ('r', 'default', 'assistant', 'Booking', 'p', 1, '{"name": "Ana", "day": "2030-05-01"}',
    :now, :now, NULL)
"""


async def test_a_database_of_the_first_schema_is_backed_up_as_it_is_and_then_opened(
    open_rig, database_url, tmp_path
):
    (tmp_path / "data").mkdir()
    old = connect(database_url or f"sqlite:///{tmp_path}/data/frontdesk.db")
    migrate(old, to="0001")
    with old.begin() as connection:
        for statement in FIRST_SCHEMA_ROWS.split(";"):
            connection.execute(text(statement), {"now": 1_900_000_000})
    back_up(old, tmp_path / "data", tmp_path / "old.zip")
    with old.connect() as connection:
        assert revision_of(connection) == "0001"
    old.dispose()
    async with Store(tmp_path / "copy") as copy:
        assert restore(copy.engine, copy.data_dir, tmp_path / "old.zip").rows["messages"] == 2

    rig = await open_rig(rosa.assistant, database_url=database_url, start=1_900_000_000, quiet_seconds=30)
    rig.sim.messenger.open_window("ana")
    await rig.wait(30)

    assert len(rig.customer("ana").received) == 1
    assert [each.text for each in await rig.transcript("ana")][:2] == ["a table for mañana", "still there?"]
    assert [booking.name for booking in await rig.records(rosa.Booking)] == ["Ana"]
