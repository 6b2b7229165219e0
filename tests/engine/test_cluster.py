"""Several processes on PostgreSQL. Each test is a way that a job queue can lose a message."""

import asyncio
import threading
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from frontdesk import ConfigError
from frontdesk.channels import Pacer, Rate
from frontdesk.config import Config
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine.desk import Desk
from frontdesk.engine.dispatch.cluster import ClusterDispatcher, check_still_open
from frontdesk.engine.inbound import arrivals
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.store import backlog, cluster, connections, counters, facts
from frontdesk.store.backup import back_up, restore
from frontdesk.store.database import Store, StoreError
from frontdesk.store.transaction import Transaction, Wake, Work
from frontdesk.testing.script import Say, Script
from frontdesk.testing.simulator import Fail
from tests.databases import new_postgres
from tests.engine import rosa
from tests.engine.rosa import BOOK, Booking, Gate, echo, on_booking


@pytest.fixture
def database_url():
    with new_postgres() as url:
        yield url


class Cluster:
    """Two desks that share the work. Webhooks go straight to the first."""

    def __init__(self, rig, desks):
        self.rig, self.page, self.desks = rig, rig.sim.messenger, desks
        self.store = desks[0].store

    def events(self, sender, words):
        event = self.page.text(sender, words)
        body = {"object": "page", "entry": [{"id": self.page.page_id, "messaging": [event]}]}
        return list(self.desks[0].lines["page"].channel.parse({}, body))

    async def say(self, sender, words, desk=0):
        await arrivals.receive(
            self.desks[desk].services, self.desks[desk].lines["page"], self.events(sender, words)
        )

    async def replies(self, sender, count):
        return [sent.text for sent in await self.page.wait_for(sender, count, timeout=30)]

    async def sql(self, statement):
        def run(tx):
            result = tx.run(text(statement))
            return result.scalars().all() if result.returns_rows else None

        return await self.store.write(run)


@asynccontextmanager
async def started_together(desks):
    async with AsyncExitStack() as running:
        await asyncio.gather(*(running.enter_async_context(desk) for desk in desks))
        yield


@pytest.fixture
async def two(rig, monkeypatch):
    monkeypatch.setattr("frontdesk.engine.dispatch.cluster.HEARTBEAT_SECONDS", 0.2)
    monkeypatch.setattr("frontdesk.engine.desk._SWEEP_SECONDS", 0.3)
    await rig.stop()
    rig.sim.messenger.echoes = False
    desks = [Desk(rig.desk.config, role="server") for _ in range(2)]
    async with started_together(desks):
        rig.desk = desks[0]
        yield Cluster(rig, desks)


async def eventually(condition):
    async with asyncio.timeout(30):
        while not await condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def test_both_take_messages_and_each_is_answered_once_and_in_order(two):
    async def talk(sender):
        for number in range(5):
            await two.say(sender, str(number), desk=number % 2)
        while "4" not in (replies := await two.replies(sender, 1))[-1]:
            await two.replies(sender, len(replies) + 1)
        return " + ".join(reply.removeprefix("You said ") for reply in replies)

    assert set(await asyncio.gather(*(talk(f"p{number}") for number in range(8)))) == {"0 + 1 + 2 + 3 + 4"}

    async def no_jobs_are_left():
        return await two.sql("SELECT count(*) FROM procrastinate_jobs") == [0]

    await eventually(no_jobs_are_left)


async def test_a_job_is_committed_or_undone_with_its_message(two):
    def accept_and_fail(tx, events):
        arrivals.accept(tx, two.desks[0].lines["page"], events, None)
        two.desks[0].dispatcher.committing(tx)
        assert [lock.partition(":")[0] for lock in cluster.queued_locks(tx)] == ["turn"]
        raise KeyError

    with pytest.raises(KeyError):
        await two.store.write(accept_and_fail, two.events("ana", "hello"))
    assert await two.sql("SELECT count(*) FROM procrastinate_events") == [0]


async def test_messages_that_find_a_job_running_or_waiting_are_kept_and_wake_it(two):
    gate = Gate(Say("Too soon."))
    two.rig.sim.model.script = Script(gate, then=echo)
    await two.say("ana", "1")
    await gate.during(two.say("ana", "2", desk=1), two.say("ana", "3"))

    assert await two.replies("ana", 1) == ["You said 1 + 2 + 3"]


async def test_a_waiting_job_that_a_message_relies_on_does_not_start_before_its_commit(two):
    await two.sql(
        "INSERT INTO procrastinate_jobs (queue_name, task_name, lock, scheduled_at) "
        "VALUES ('default', 'frontdesk.look', 'turn:x', now() + interval '1 hour')"
    )
    free = text("SELECT count(*) FROM (SELECT FROM procrastinate_jobs FOR UPDATE SKIP LOCKED) free")

    def wake(tx):
        tx.wake("turn", "x")
        two.desks[0].dispatcher.committing(tx)
        with two.store.engine.begin() as fetcher:
            return fetcher.scalar(free)

    assert await two.store.write(wake) == 0
    assert await two.sql("SELECT count(*) FROM procrastinate_jobs") == [1]


async def test_a_send_that_has_to_wait_does_not_wait_for_a_sweep_as_well(two, monkeypatch):
    monkeypatch.setattr(backlog, "due", lambda *_: [])
    for desk in two.desks:
        desk.lines["page"].channel.pacer = Pacer(overall=Rate(0.05))
    two.page.faults.add(Fail(400, 613))
    senders = [f"p{number}" for number in range(8)]
    for sender in senders:
        await two.say(sender, "hello")

    assert [await two.replies(sender, 1) for sender in senders] == [["You said hello"]] * 8


async def test_a_timer_or_a_pause_holds_no_lock_against_a_message_or_a_safety_text(two):
    rosa.kitchen_calls.clear()
    two.rig.sim.model.script = Script(
        BOOK, Say("Booked."), on_booking("ask_for_reminder"), Say("Will do."), then=echo
    )
    for count, words in enumerate(("A table", "Remind me", "hello"), 1):
        await two.say("ana", words)
        await two.replies("ana", count)
    two.page.faults.add(Fail(400, 613, retry_after=3600))
    await two.say("ana", "held")

    async def throttled():
        return await two.sql("SELECT count(*) FROM messages WHERE attempts = 1") == [1]

    await eventually(throttled)
    await two.say("ana", "we are on fire")
    assert (await two.replies("ana", 4))[2:] == ["You said hello", "Get out."]
    assert len(await two.rig.records(Booking)) == 1


@pytest.mark.parametrize(
    "heartbeat", ["now() - interval '1 minute'", None], ids=["dead", "alive but lost it"]
)
async def test_a_job_that_nobody_is_running_gives_up_its_lock(two, heartbeat):
    await two.say("ana", "1")
    await two.replies("ana", 1)
    [id] = await two.sql("SELECT id FROM conversations")

    async def quiet():
        return not await two.store.read(cluster.queued_locks)

    await eventually(quiet)
    new = f"INSERT INTO procrastinate_workers (last_heartbeat) VALUES ({heartbeat}) RETURNING id"
    [worker] = await two.sql(new if heartbeat else "SELECT min(id) FROM procrastinate_workers")
    await two.sql(
        "INSERT INTO procrastinate_jobs (queue_name, task_name, lock, status, worker_id) "
        f"VALUES ('default', 'frontdesk.look', 'turn:{id}', 'doing', {worker})"
    )
    await two.say("ana", "2")

    assert await two.replies("ana", 2) == ["You said 1", "You said 2"]


async def test_work_that_is_taken_over_goes_ahead_of_the_queue(tmp_path, database_url):
    desk = Desk(Config(data_dir=tmp_path, database_url=database_url))
    dispatcher = ClusterDispatcher(desk.store, desk.live, [])
    fetch = text("SELECT lock FROM procrastinate_fetch_job_v2(NULL, NULL)")
    async with desk.store as store:
        await store.write(cluster.install_queue)
        await dispatcher.offer([Wake(Work("turn", "first"), 0)])
        assert await store.write(lambda tx: tx.run(fetch).scalar()) == "turn:first"  # For no live worker.
        await store.write(dispatcher._defer, [Wake(Work(lane, "later"), 0) for lane in ("turn", "send")])

        await dispatcher.offer([])

        order = [await store.write(lambda tx: tx.run(fetch).scalar()) for _ in range(4)]
    assert order == ["turn:first", "send:later", "turn:later", None]


async def test_a_frozen_process_does_not_pass_a_busy_row_from_one_transaction_to_the_next(
    tmp_path, database_url, monkeypatch
):
    monkeypatch.setattr(connections, "_FROZEN_SECONDS", 1)
    thaw, held = threading.Event(), []

    def count_and_freeze(tx):
        held.append(counters.add_and_get(tx, "busy", "today", 1))
        thaw.wait()

    def wait_once():
        with suppress(DBAPIError), limited.begin() as connection:
            count_and_freeze(Transaction(connection, 0))

    store = Store(tmp_path, database_url, shared=True)
    limited = connections.giving_up_if_frozen(store.engine)
    async with store:
        frozen = asyncio.gather(*(asyncio.to_thread(wait_once) for _ in range(3)))

        async def holding():
            return held

        await eventually(holding)
        try:
            assert await store.write(counters.add_and_get, "busy", "today", 1) == 1
        finally:
            thaw.set()
            await frozen
            limited.dispose()
    assert len(held) == 1


async def test_a_connection_that_the_database_has_closed_is_not_given_to_the_worker(two):
    async with await psycopg.AsyncConnection.connect(connections.driver_address(two.store.engine)) as idle:
        await check_still_open(idle)
        await two.sql(f"SELECT pg_terminate_backend({idle.info.backend_pid}, 5000)")
        with pytest.raises(psycopg.OperationalError):
            await check_still_open(idle)


async def test_a_job_whose_row_is_locked_keeps_no_other_from_being_taken_over(two):
    abandon = (
        "INSERT INTO procrastinate_jobs (queue_name, task_name, lock, status) VALUES ('q', 't', '{}', '{}')"
    )
    [held] = await two.sql(abandon.format("stuck", "doing") + " RETURNING id")
    with two.store.engine.begin() as frozen:
        frozen.execute(text(f"SELECT 1 FROM procrastinate_jobs WHERE id = {held} FOR UPDATE"))
        await two.sql(abandon.format("free", "doing"))

        async def taken_over():
            return "free" not in await two.store.read(cluster.queued_locks)

        await eventually(taken_over)


async def test_a_worker_that_was_struck_off_starts_again(two):
    async def registered():
        return await two.store.read(cluster.live_workers, 60) == 2

    await eventually(registered)
    await two.sql("DELETE FROM procrastinate_workers")
    await two.say("ana", "hello")

    assert await two.replies("ana", 1) == ["You said hello"]


async def test_heartbeats_go_on_after_one_fails(two):
    async def beaten():
        return await two.sql(
            f"SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > '{since}'"
        ) == [2]

    async def refused():
        return (await two.sql("SELECT last_value FROM refusals"))[0] > 4

    await two.sql("CREATE SEQUENCE refusals")
    await two.sql(
        "ALTER TABLE procrastinate_workers ADD CONSTRAINT refuse CHECK (nextval('refusals') < 0) NOT VALID"
    )
    await eventually(refused)
    await two.sql("ALTER TABLE procrastinate_workers DROP CONSTRAINT refuse")
    [since] = await two.sql("SELECT now()")

    await eventually(beaten)


async def test_a_restore_refuses_a_database_that_is_in_use(tmp_path, database_url):
    desk, archive = (
        Desk(Config(data_dir=tmp_path, database_url=database_url), role="worker"),
        tmp_path / "b.zip",
    )
    async with desk:
        back_up(desk.store.engine, tmp_path, archive)
        with pytest.raises(ConfigError, match="server or worker is using"):
            restore(desk.store.engine, tmp_path, archive, replace=True)

    async def restored():  # PostgreSQL takes a moment to notice a closed connection.
        with suppress(ConfigError):
            return restore(desk.store.engine, tmp_path, archive, replace=True)

    await eventually(restored)
    desk.store.engine.dispose()


async def test_work_and_live_updates_go_on_after_every_connection_is_cut(two):
    listening = (
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query = 'LISTEN frontdesk'"
    )
    cut = await two.sql(listening)
    await two.sql(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )

    async def recovered():
        try:
            for desk in two.desks:
                await asyncio.gather(*(desk.store.write(facts.get, "secret") for _ in range(8)))
            return len(set(await two.sql(listening)) - set(cut)) == 2
        except StoreError:
            return False

    await eventually(recovered)
    here, there = (
        LocalChat(desk.services, desk.lines["web"], Sender(("web:ana",), "ana")) for desk in two.desks
    )
    id = await here.conversation_id()
    gate = Gate(Say("Hello."))
    two.rig.sim.model.script = Script(gate)
    with two.desks[0].live.listen(id) as first, two.desks[1].live.listen(id) as second:
        await there.send(Content(text="hi"))

        async def both_see_it():
            return all(each.changed and each.activity for each in (first, second))

        await gate.during(eventually(both_see_it))
        await here.answered(id)
    assert [message.text for message in await here.since(id, 0)] == ["hi", "Hello."]


async def test_processes_that_start_together_migrate_once(tmp_path, database_url):
    desks = [Desk(Config(data_dir=tmp_path, database_url=database_url), role="server") for _ in range(4)]
    async with started_together(desks):
        assert len({desk.secret for desk in desks}) == 1


async def test_the_queue_of_an_older_procrastinate_is_upgraded_with_its_jobs(tmp_path, database_url):
    def install_older(tx):
        migrations = sorted(Path(cluster.SchemaManager.get_migrations_path()).glob("*.sql"))
        older = [path for path in migrations if path.name < "03.02"]
        for path in older:
            tx.driver.execute(path.read_text("utf-8"))
            tx.driver.commit()  # Some use an enum's value that the one before added.
        tx.run(text(f"COMMENT ON TABLE procrastinate_jobs IS '{older[-1].name}'"))
        tx.run(text("INSERT INTO procrastinate_jobs (queue_name, task_name, lock) VALUES ('q', 't', 'old')"))

    desk = Desk(Config(data_dir=tmp_path, database_url=database_url))
    async with desk.store as store:
        await store.write(install_older)
        for _ in range(2):
            await store.write(cluster.install_queue)
        await ClusterDispatcher(desk.store, desk.live, []).offer([Wake(Work("turn", "new"), 0)])
        assert await store.read(cluster.queued_locks) == {"old", "turn:new"}

        await store.write(lambda tx: tx.run(text("COMMENT ON TABLE procrastinate_jobs IS '99.00.00_01.sql'")))
        with pytest.raises(ConfigError, match="newer Procrastinate"):
            await store.write(cluster.install_queue)


async def test_sqlite_takes_one_server_and_no_worker(tmp_path):
    first, second = (Desk(Config(data_dir=tmp_path), role="server") for _ in range(2))
    async with first:
        with pytest.raises(ConfigError, match="Another Frontdesk server is using"):
            await second.__aenter__()
    with pytest.raises(ConfigError, match="A worker needs PostgreSQL"):
        Desk(Config(data_dir=tmp_path), role="worker")


async def test_a_store_connects_again_after_the_database_has_closed_its_connections(tmp_path, database_url):
    store = Store(tmp_path, database_url, shared=True)
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    async with store:
        await store.write(counters.add, "total", "today", 1)
        await store.read(lambda tx: tx.run(text(f"SELECT pg_terminate_backend(pid, 5000) FROM {others}")))
        with pytest.raises(StoreError):
            await store.write(counters.add, "total", "today", 10)
        assert await store.write(counters.add_and_get, "total", "today", 1) == 2
