"""Every channel against the one contract, the example in docs/channels.md included."""

import json
import re
import sys
from html import unescape
from pathlib import Path

import pytest
from aiohttp import FormData

from frontdesk.engine.setup import deployment
from frontdesk.testing import ChannelContract, ChatContract
from frontdesk.testing.simulator import Sent


class TestMessenger(ChannelContract):
    provider = "messenger"


class TestWhatsApp(ChannelContract):
    provider = "whatsapp"


class TestKapso(ChannelContract):
    provider = "kapso"


class TestTelegram(ChannelContract):
    provider = "telegram"


class Visitor:
    """Makes the requests that the web chat's page makes."""

    def __init__(self, rig, secret):
        self.rig, self.received = rig, []
        self.url, self.headers = f"{rig.url}/chat/web", {"Authorization": f"Bearer {secret}"}
        self.seen = 0

    async def say(self, text):
        return await self.post(FormData({"text": text}))

    async def tap(self, label):
        return await self.post(FormData({"text": label, "picked": dict(self.received[-1].choices)[label]}))

    async def show(self, image, text):
        form = FormData({"text": text})
        form.add_field("photo", image, filename="photo.jpg")
        return await self.post(form)

    async def post(self, form):
        client = self.rig.sim.client
        await client.post(f"{self.url}/messages", data=form, headers=self.headers, raise_for_status=True)
        await self.rig.settle()
        async with client.get(f"{self.url}/events?after={self.seen}", headers=self.headers) as events:
            while b'"role":"assistant"' not in (line := await events.content.readline()):
                assert line
        reply = json.loads(line.removeprefix(b"data: "))
        text = unescape(re.sub("<.*?>", "", reply["html"])).strip()
        choices = [(each["label"], each["id"]) for each in reply["choices"]]
        self.seen = reply["id"]
        self.received.append(Sent("", text, choices, None, "", 0))
        return text


class TestWeb(ChatContract):
    provider = "messenger"  # Unused: every rig has a web chat.

    async def customer(self, rig, id):
        async with rig.sim.client.post(f"{rig.url}/chat/web/visitors") as response:
            return Visitor(rig, (await response.json())["secret"])


def example(name):
    """The code block in the guide that begins with a file's name."""
    guide = (Path(__file__).parents[2] / "docs/channels.md").read_text("utf-8")
    return re.search(rf"```\w+\n(# {re.escape(name)}\n.*?)```", guide, re.DOTALL)[1]


exec(example("test_pigeon.py"), documented := {})


class TestTheDocumentedChannel(documented["TestPigeon"]):
    @pytest.fixture(autouse=True)
    def installed(self, tmp_path, monkeypatch):
        """As `pip install` would leave it."""
        (tmp_path / "pigeon.py").write_text(example("pigeon.py"))
        (record := tmp_path / "pigeon-1.dist-info").mkdir()
        (record / "METADATA").write_text("Name: pigeon\nVersion: 1\n")
        table = example("pyproject.toml").replace("project.entry-points.", "").replace('"', "")
        (record / "entry_points.txt").write_text(table)
        monkeypatch.syspath_prepend(tmp_path)
        deployment._installed.cache_clear()
        yield
        deployment._installed.cache_clear()
        sys.modules.pop("pigeon", None)
