"""Several processes on PostgreSQL. Each test is a way that a job queue can lose a message."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from sqlalchemy import text

from frontdesk import ConfigError
from frontdesk.config import Config
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine import inbox
from frontdesk.engine.desk import Desk
from frontdesk.engine.local_chat import LocalChat
from frontdesk.engine.serving import serving
from frontdesk.store import cluster, facts
from frontdesk.store.database import Store, StoreError
from frontdesk.testing.script import Say, Script
from frontdesk.testing.simulator import Fail
from tests.engine import rosa
from tests.engine.rosa import BOOK, Booking, Gate, echo, on_booking

on_postgres = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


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
        await self.desks[desk].receive(self.desks[desk].lines["page"], self.events(sender, words))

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
        await asyncio.gather(*(running.enter_async_context(serving(desk)) for desk in desks))
        yield


@pytest.fixture
async def two(rig):
    await rig.stop()
    rig.sim.messenger.echoes = False
    desks = [Desk(rig.desk.config) for _ in range(2)]
    async with started_together(desks):
        rig.desk = desks[0]
        yield Cluster(rig, desks)


async def eventually(condition):
    async with asyncio.timeout(30):
        while not await condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


@on_postgres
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


@on_postgres
async def test_a_job_is_committed_or_undone_with_its_message(two):
    def accept_and_fail(tx, events):
        inbox.accept(tx, two.desks[0].lines["page"], events, None)
        two.desks[0].dispatcher.committing(tx)
        assert [lock.partition(":")[0] for lock in cluster.queued_locks(tx)] == ["turn"]
        raise KeyError

    with pytest.raises(KeyError):
        await two.store.write(accept_and_fail, two.events("ana", "hello"))
    assert await two.sql("SELECT count(*) FROM procrastinate_events") == [0]


@on_postgres
async def test_messages_that_find_a_job_running_or_waiting_are_kept_and_wake_it(two):
    gate = Gate(Say("Too soon."))
    two.rig.sim.model.script = Script(gate, then=echo)
    await two.say("ana", "1")
    await gate.during(two.say("ana", "2", desk=1), two.say("ana", "3"))

    assert await two.replies("ana", 1) == ["You said 1 + 2 + 3"]


@on_postgres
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


@on_postgres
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


@on_postgres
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


@on_postgres
async def test_a_worker_that_was_struck_off_starts_again(two):
    async def registered():
        return await two.store.read(cluster.live_workers, 60) == 2

    await eventually(registered)
    await two.sql("DELETE FROM procrastinate_workers")
    await two.say("ana", "hello")

    assert await two.replies("ana", 1) == ["You said hello"]


@on_postgres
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
    here, there = (LocalChat(desk, desk.lines["web"], Sender(("web:ana",), "ana")) for desk in two.desks)
    id = await here.conversation_id()
    gate = Gate(Say("Hello."))
    two.rig.sim.model.script = Script(gate)
    with here.desk.live.listen(id) as first, there.desk.live.listen(id) as second:
        await there.send(Content(text="hi"))

        async def both_see_it():
            return all(each.changed and each.activity for each in (first, second))

        await gate.during(eventually(both_see_it))
        await here.answered(id)
    assert [message.text for message in await here.since(id, 0)] == ["hi", "Hello."]


@on_postgres
async def test_processes_that_start_together_migrate_once(tmp_path, database_url):
    desks = [Desk(Config(data_dir=tmp_path, database_url=database_url)) for _ in range(4)]
    async with started_together(desks):
        assert len({desk.secret for desk in desks}) == 1


@on_postgres
async def test_an_older_queue_schema_is_upgraded(tmp_path, database_url, monkeypatch):
    async with Store(tmp_path, database_url) as store:
        await store.write(cluster.install_queue)
        (tmp_path / "99.00.00_01_later.sql").write_text("CREATE TABLE later AS SELECT '100%' AS note")
        monkeypatch.setattr(cluster.SchemaManager, "get_migrations_path", lambda: tmp_path)
        for _ in range(2):
            await store.write(cluster.install_queue)
        assert await store.read(lambda tx: tx.run(text("SELECT note FROM later")).scalar()) == "100%"


async def test_sqlite_takes_one_server_and_no_worker(tmp_path):
    first, second = (Desk(Config(data_dir=tmp_path)) for _ in range(2))
    async with serving(first):
        with pytest.raises(ConfigError, match="Another Frontdesk server is using"):
            await serving(second).__aenter__()
    with pytest.raises(ConfigError, match="A worker needs PostgreSQL"):
        await serving(second, worker=True).__aenter__()
