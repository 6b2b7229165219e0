"""A changed name in the configuration hides no data without a word, and `rename` moves it."""

from contextlib import asynccontextmanager

import pytest

from frontdesk import Assistant, Record, Settings, Turn
from frontdesk.config import load_config
from frontdesk.engine.desk import Desk
from frontdesk.engine.setup import overrides
from frontdesk.store import accounts, counters, knowledge
from frontdesk.testing.process import ServerProcess, write_config
from frontdesk.testing.simulator import Simulator
from frontdesk.testing.simulator.embeddings import Embeddings
from frontdesk.web.server import Server, address_of, bind
from tests.care.filled import command, everything


class Note(Record):
    indexes = ("word",)
    word: str


class Manner(Settings):
    greeting: str = "Noted"


notes = Assistant(instructions="Take notes.", languages=("en",), records=[Note], settings=Manner)


@notes.before_turn
async def note(turn: Turn) -> None:
    turn.records.add(Note(word=turn.text))
    same = await turn.records.find(Note, word=turn.text)
    turn.say("{greeting} {n}", greeting=turn.settings.greeting, n=len(same))


class Site:
    """Assistants that each have one Messenger channel, and documents in a namespace of their own name."""

    def __init__(self, folder, database_url, sim):
        self.folder, self.database_url, self.page = folder, database_url, sim.messenger
        (folder / "faq").mkdir()
        (folder / "faq" / "hours.md").write_text("We open at nine.")

    def configure(self, keys=(), **assistants):
        """Each is given as (workspace, channel)."""
        self.channels = {name: channel for name, (_, channel) in assistants.items()}
        use = {"use": f"{__name__}:notes", "model": "guided", "knowledge_folder": "faq", **dict(keys)}
        self.config = {
            **({"database_url": self.database_url} if self.database_url else {}),
            "data_dir": str(self.folder / "data"),
            "knowledge": {"embedder": "openai:small"},
            "assistants": {name: {**use, "workspace": space} for name, (space, _) in assistants.items()},
            "channels": {
                channel: {**self.page.settings, "assistant": name, "quiet_seconds": 0}
                for name, channel in self.channels.items()
            },
        }
        write_config(self.folder, self.config)

    @asynccontextmanager
    async def running(self):
        with bind("127.0.0.1", 0) as listener:
            self.url = address_of(listener)
            desk = Desk(load_config(self.folder / "frontdesk.toml"))
            async with desk, Server(desk).in_background(listener):
                yield desk

    async def post(self, assistant, event):
        self.page.webhook_url = f"{self.url}/webhooks/{self.channels[assistant]}"
        assert await self.page.post(event) == 200

    async def say(self, assistant, who, words):
        count = len(self.page.sent_to(who)) + 1
        await self.post(assistant, self.page.text(who, words))
        return (await self.page.wait_for(who, count))[-1].text

    async def command(self, *arguments, status=0):
        return await command(*arguments, folder=self.folder, status=status)


@pytest.fixture
async def site(tmp_path, database_url, monkeypatch, request):
    async with Simulator() as sim:
        for name, value in sim.service(Embeddings).environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=":")
        sim.messenger.echoes = False
        yield Site(tmp_path, database_url, sim)


async def sources(desk, workspace, namespace):
    return {each.name for each in await desk.store.read(knowledge.list_sources, workspace, namespace)}


async def test_everything_follows_a_new_assistant_channel_and_workspace(site):
    site.configure(sara=("north", "page"))
    redelivered, forgotten = site.page.text("ana", "tea"), site.page.text("cy", "zanzibar")
    async with site.running() as desk:
        await desk.store.write(overrides.put, desk.deployments["sara"], {"greeting": "Got it"})
        await desk.store.write(accounts.add, "north", "boss@example.org", "admin", None, None)
        for who, event in (("ana", redelivered), ("cy", forgotten)):
            await site.post("sara", event)
            await site.page.wait_for(who)
        assert await site.say("sara", "ben", "tea") == "Got it 1"
    await site.command("forget", "cy", "--yes")
    await site.command("knowledge", "add", "sara", "faq/hours.md", "--workspace", "north")

    site.configure(intake=("south", "facebook"))
    said = await site.command("doctor")
    assert "'sara' is not in the configuration" in said and "Conversations: 2. Records: 2." in said
    async with ServerProcess(site.folder, environment={"OPENAI_API_KEY": ""}) as server:
        assert "frontdesk rename channel page NEW" in server.output
        assert "Stop" in await site.command("rename", "channel", "page", "facebook", status=1)
    async with site.running():
        assert await site.say("intake", "ana", "tea") == "Noted 1"

    assert "rename assistant sara intake" in await site.command("rename", "channel", "page", "facebook")
    assert "rename workspace north south" in await site.command("rename", "assistant", "sara", "intake")
    assert "not in use" not in await site.command("rename", "workspace", "north", "south")

    async with site.running() as desk:
        await site.post("intake", redelivered)
        await site.post("intake", forgotten)
        assert await site.say("intake", "ana", "tea") == "Got it 3"
        assert await site.say("intake", "ben", "tea") == "Got it 2"
        assert (await desk.store.read(accounts.find, "boss@example.org")).workspace == "south"
        assert "hours.md" in await sources(desk, "south", "intake")
        day = counters.day(desk.clock.now())
        assert await desk.store.read(counters.get, "conversations:intake", day) == 4
        stored = await desk.store.read(everything)
    assert [len(stored[table]) for table in ("people", "conversations", "records")] == [2, 2, 5]


async def test_one_assistant_leaves_a_workspace_that_another_stays_in(site):
    site.configure(sara=("north", "page"), tom=("north", "other"))
    async with site.running():
        for assistant, who in (("sara", "ana"), ("tom", "ana"), ("sara", "ben"), ("tom", "cy")):
            await site.say(assistant, who, "tea")
    await site.command("knowledge", "add", "sara", "faq/hours.md", "--workspace", "north")

    site.configure(sara=("south", "page"), tom=("north", "other"))
    assert "still has" in await site.command("rename", "assistant", "sara", "tom", status=1)
    assert "Conversations: 2. Records: 2." in await site.command("rename", "workspace", "north", "south")

    async with site.running() as desk:
        for assistant, who in (("sara", "ana"), ("tom", "ana"), ("sara", "ben"), ("tom", "cy")):
            assert await site.say(assistant, who, "tea") == "Noted 2"
        assert (await sources(desk, "south", "sara"), await sources(desk, "north", "sara")) == (
            {"hours.md"},
            set(),
        )
        stored = await desk.store.read(everything)
    assert sorted(person[1] for person in stored["people"]) == ["north", "north", "south", "south"]


async def test_a_move_joins_those_who_wrote_meanwhile_and_copies_shared_knowledge(site):
    shared = {"knowledge": "shop"}
    site.configure(shared, sara=("north", "page"), tom=("north", "other"))
    async with site.running():
        for assistant, who in (("sara", "ana"), ("tom", "ana"), ("sara", "ben"), ("sara", "cy")):
            await site.say(assistant, who, "tea")
    await site.command("knowledge", "add", "shop", "faq/hours.md", "--workspace", "north")
    await site.command("backup", "before.zip")
    site.configure(shared, sara=("south", "page"), tom=("north", "other"))
    async with site.running():
        assert [await site.say("sara", who, "tea") for who in ("ana", "ben")] == ["Noted 1"] * 2

    await site.command("rename", "workspace", "north", "south")

    async with site.running() as desk:
        assert [await site.say("sara", who, "tea") for who in ("ana", "ben")] == ["Noted 3"] * 2
        assert await site.say("tom", "ana", "tea") == "Noted 2"
        assert [await sources(desk, space, "shop") for space in ("north", "south")] == [{"hours.md"}] * 2
        assert len((await desk.store.read(everything))["conversations"]) == 4
    assert "nine" in await site.command("knowledge", "search", "shop", "open", "--workspace", "south")

    await site.command("forget", "cy", "--yes")
    assert "left out: 1." in await site.command("restore", "before.zip", "--replace")
