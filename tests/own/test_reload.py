"""`frontdesk serve --reload`."""

import asyncio
import json
from itertools import count

import aiohttp
import psutil

from frontdesk.testing import ServerProcess

SHOP = """
from frontdesk import Assistant

assistant = Assistant(instructions="Help.")


@assistant.before_turn
async def echo(turn):
    turn.say("{title} heard {text}", title=turn.title, text=turn.text)
"""
CONFIG = {
    "assistants": {"shop": {"use": "shop:assistant", "title": "${SHOP}"}},
    "channels": {"web": {"type": "web", "assistant": "shop"}},
    "limits": {"enabled": False},
}


async def test_edits_are_followed_a_broken_one_is_survived_and_no_message_is_lost(tmp_path):
    server = ServerProcess(tmp_path, CONFIG)
    server.program.append("--reload")
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / ".env").write_text("SHOP=Rosa")
    numbers, sent = count(), []

    async def send():
        """As a provider does, it sends again what was not acknowledged. A refused connection is an error."""
        text = f"m{next(numbers)}m"
        while text not in sent:
            try:
                async with http.post(f"{chat}/messages", data={"text": text, "id": text}):
                    sent.append(text)
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
                assert not isinstance(error, aiohttp.ClientConnectorError)

    async def chatting_until(printed, times=1):
        while server.output.count(printed) < times:
            await send()
            await asyncio.sleep(0.3)
        await send()

    async with asyncio.timeout(180), server, aiohttp.ClientSession(raise_for_status=True) as http:
        chat = f"{server.url}/chat/web"
        async with http.post(f"{chat}/visitors") as response:
            http.headers["Authorization"] = f"Bearer {(await response.json())['secret']}"

        (tmp_path / "shop.py").write_text(f"{SHOP}\nmisspelt\n")
        await chatting_until("still running")
        assert "shop.py, line 11: NameError: name 'misspelt' is not defined" in server.output

        (tmp_path / ".env").write_text("SHOP=Lola")
        (tmp_path / "shop.py").write_text(SHOP.replace("heard", "has read"))
        await chatting_until("is running at", 2)

        replies = ""
        async with http.get(f"{chat}/events?after=0") as events:
            while sent[-1] not in replies:
                line = (await events.content.readline()).decode()
                if line.startswith("data:") and ("Rosa heard" in line or "Lola has read" in line):
                    replies += json.loads(line.removeprefix("data:"))["text"]
        assert "Rosa heard" in replies and "Lola has read" in replies
        assert [text for text in sent if replies.count(text) != 1] == []
        children = psutil.Process(server.pid).children()
        started = [each for each in children if "resource_tracker" not in " ".join(each.cmdline())]
    assert started and not any(each.is_running() for each in started)
    assert "Traceback" not in server.output
