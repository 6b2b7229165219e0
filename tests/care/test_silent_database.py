"""PostgreSQL behind a proxy that stops passing bytes on, yet closes nothing and acknowledges everything."""

import asyncio
from contextlib import suppress

import pytest
from sqlalchemy import make_url, text

from frontdesk.engine.desk import Desk
from frontdesk.engine.serving import serving
from frontdesk.store import connections, counters, silence
from frontdesk.store.database import Store, StoreError
from frontdesk.testing.process import ServerProcess
from frontdesk.testing.simulator import Simulator
from tests.databases import new_postgres
from tests.engine import rosa


class Proxy:
    def __init__(self, database_url):
        self.direct = database_url
        self.down = False
        self.passing = set()
        self.writers = []

    def fail_over(self):
        """The connections that are open go silent for good. New ones work."""
        self.passing.clear()

    def go_down(self):
        self.fail_over()
        self.down = True

    async def serve(self, reader, writer):
        self.writers.append(writer)
        if not self.down:
            url = make_url(self.direct)
            answers, questions = await asyncio.open_connection(url.host, url.port)
            self.writers.append(questions)
            self.passing |= {writer, questions}
            await asyncio.gather(self.pump(reader, questions), self.pump(answers, writer))

    async def pump(self, reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(2**16):
                if writer in self.passing:
                    writer.write(data)
        if writer in self.passing:
            writer.close()


@pytest.fixture
async def proxy():
    with new_postgres() as url:
        proxy = Proxy(url)
        async with await asyncio.start_server(proxy.serve, "127.0.0.1") as server:
            port = server.sockets[0].getsockname()[1]
            proxy.url = make_url(url).set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            yield proxy
            for writer in proxy.writers:
                writer.close()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(silence, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(silence, "LONGEST_SILENCE_SECONDS", 1)
    monkeypatch.setattr(connections, "CONNECT_SECONDS", 2)


def count(store):
    return store.write(counters.add_and_get, "tries", "ever", 1)


async def test_reads_and_writes_fail_and_then_go_on_over_new_connections(proxy, tmp_path, impatient):
    async with Store(tmp_path, proxy.url) as store, asyncio.timeout(30):
        for attempt in (count, lambda store: store.read(counters.get, "tries", "ever")):
            await asyncio.gather(
                *(store.read(lambda tx: tx.run(text("SELECT pg_sleep(0.05)"))) for _ in "abc")
            )
            proxy.fail_over()
            with pytest.raises(StoreError):
                await attempt(store)
            assert await attempt(store) == 1


async def test_a_queue_of_writes_fails_together(proxy, tmp_path, impatient):
    async with Store(tmp_path, proxy.url) as store, asyncio.timeout(30):
        proxy.go_down()
        results = await asyncio.gather(*(count(store) for _ in range(200)), return_exceptions=True)
    assert {type(each) for each in results} == {StoreError}


async def test_a_statement_may_take_as_long_as_the_server_works_on_it(proxy, tmp_path, impatient):
    async with Store(tmp_path, proxy.url) as store:
        assert await store.read(lambda tx: tx.run(text("SELECT 7 FROM pg_sleep(2)")).scalar()) == 7


async def test_live_updates_come_again(proxy, open_rig, impatient):
    rig = await open_rig(rosa.assistant, database_url=proxy.direct)
    await rig.stop()
    near = Desk(rig.desk.config)
    far = Desk(rig.desk.config.model_copy(update={"database_url": proxy.url}))
    heard = asyncio.Event()
    far.live.show_here = lambda *_: heard.set()
    async with serving(near), serving(far), asyncio.timeout(30):
        for _ in ("before", "after"):
            while not heard.is_set():
                near.live.forward("conversation", None)
                await asyncio.sleep(0.1)
            await asyncio.sleep(0.3)  # Those on their way.
            proxy.fail_over()
            heard.clear()


async def test_a_server_answers_503_recovers_and_stops_when_told(proxy, tmp_path):
    async with Simulator() as sim:
        page = sim.messenger
        config = {
            "database_url": proxy.url,
            "assistants": {"sara": {"instructions": "Help.", "model": "guided"}},
            "channels": {"page": {**page.settings, "assistant": "sara", "quiet_seconds": 0}},
        }
        server = ServerProcess(tmp_path, config)
        await server.start()
        try:
            page.webhook_url = f"{server.url}/webhooks/page"
            await page.post(page.text("ana", "Hello"))
            await page.wait_for("ana", 1, timeout=30)

            proxy.go_down()
            hello = page.text("ben", "Hello")
            async with asyncio.timeout(20):
                assert await page.post(hello) == 503

            proxy.down = False
            async with asyncio.timeout(30):
                while await page.post(hello) != 200:  # noqa: ASYNC110
                    await asyncio.sleep(0.5)
                await page.wait_for("ben", 1, timeout=30)

            proxy.go_down()
            async with asyncio.timeout(25):
                await server.stop()
        finally:
            await server.kill()
    assert "Traceback" not in server.output
