import asyncio
import gc
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from frontdesk.assistants.perm.commands import app
from frontdesk.assistants.perm.samples import sample_cases
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.core.staging import Records
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.knowledge import embed
from frontdesk.store import accounts, people, records
from frontdesk.store.database import Store
from tests.databases import store_changes

# Late on March 1 in Washington, and already March 2 in UTC.
NOW = datetime(2027, 3, 2, 3, tzinfo=UTC)


@pytest.fixture(autouse=True)
def words_only(monkeypatch, tmp_path):
    """Embedding the guide for each test would take seconds. The evaluation measures search with the model."""

    def load(name):
        raise OSError("no model in these tests")

    monkeypatch.setattr(embed, "_load", load)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def perm(tmp_path):
    """Runs `frontdesk perm`, with accounts for kim and lee."""

    async def prepare():
        async with Store(tmp_path / "data") as store:
            for name in ("kim", "lee"):
                await store.write(accounts.add, "default", f"{name}@firm.test", "member", None, None)

    asyncio.run(prepare())
    yield lambda *arguments: CliRunner().invoke(app, arguments)
    gc.unfreeze()
    gc.enable()


class Member:
    def __init__(self, rig, sender):
        self.rig, self.chat = rig, LocalChat(rig.desk.services, rig.desk.lines["web"], sender)

    async def says(self, text, *steps):
        """The reply, once the model has used all of `steps`."""
        script = self.rig.sim.model.script
        script.add(*steps)
        await self.chat.send(Content(text=text))
        await self.chat.answered(id := await self.chat.conversation_id())
        assert not script.steps and not script.unanswered
        return (await self.chat.since(id, 0))[-1]


class Firm:
    def __init__(self, rig):
        self.rig = rig
        self.deployment = rig.desk.deployments["assistant"]
        self.now = self.deployment.local_time(rig.clock.now())
        self.samples = sample_cases(self.now.date())

    def visitor(self):
        return Member(self.rig, Sender(("visitor",), "visitor"))

    async def member(self, name, cases=(), password_hash=None):
        store = self.rig.desk.store
        account = await store.write(
            accounts.add, "default", f"{name}@firm.test", "member", None, password_hash
        )
        scope = self.deployment.scope(await store.write(people.identify, "default", account.sender))
        staged = Records(records.Reader(store, scope), scope.owner, self.now)
        for case in cases:
            staged.add(case)
        await store.write(store_changes, scope, staged.changes.values(), "test")
        return Member(self.rig, account.sender)


@pytest.fixture
def open_firm(open_rig):
    async def open(**options):
        return Firm(await open_rig("perm", start=NOW.timestamp(), **options))

    return open
