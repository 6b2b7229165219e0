"""The terminal's side of a conversation."""

import asyncio
import json
import re
import shlex
import sys
import threading
from collections.abc import AsyncIterator
from pathlib import Path

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.text import Text

from frontdesk.channels.markup import render_markdown
from frontdesk.config import ChannelConfig, Config
from frontdesk.core.events import Sender
from frontdesk.core.messages import Attachment, Choice, Content, Message
from frontdesk.core.phrases import words
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound.local_chat import LocalChat, Refused
from frontdesk.engine.outbox import rendering
from frontdesk.engine.outbox.rendering import footnotes
from frontdesk.store import accounts
from frontdesk.store.transaction import Transaction

_CHANNEL = "terminal"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


async def converse(config: Config, name: str, person: str, *, as_json: bool) -> None:
    channels = {_CHANNEL: ChannelConfig(type="terminal", assistant=name)}
    async with Desk(config.model_copy(update={"channels": channels})) as desk:
        line = desk.lines[_CHANNEL]
        for source in (line.deployment.config.knowledge_folder, *line.deployment.config.knowledge_urls):
            if source and sys.stdin.isatty():
                print(f"Reading {source}…", file=sys.stderr)
        await desk.libraries.read_folders([line.deployment])
        sender = await desk.store.read(_sender, line.route.workspace, person)
        await _Terminal(LocalChat(desk.services, line, sender), as_json).converse()


def _sender(tx: Transaction, workspace: str, person: str) -> Sender:
    if (account := accounts.find(tx, person)) and account.workspace == workspace:
        return account.sender
    if "@" in person:
        print(f"{person} has no account with this assistant, so you are not signed in.", file=sys.stderr)
    return Sender((f"terminal:{person}",), person)


class _Terminal:
    def __init__(self, chat: LocalChat, as_json: bool) -> None:
        self.chat = chat
        self.as_json = as_json
        self.interactive = sys.stdin.isatty() and not as_json
        self.console = Console(highlight=False, soft_wrap=True)
        self.offered: tuple[Choice, ...] = ()
        self.last_id = 0

    async def converse(self) -> None:
        chat, deployment = self.chat, self.chat.line.deployment
        self.conversation_id = await chat.conversation_id()
        if earlier := await chat.since(self.conversation_id, 0):
            self.last_id, self.offered = earlier[-1].id, earlier[-1].choices
        if self.interactive:
            mode = ", then ".join(deployment.model_names) or "guided mode, no model"
            self.console.print(Text(f"{deployment.title} ({mode}). Ctrl+D ends the chat.", "dim"))
            if earlier and earlier[-1].role != "customer":
                await self._show(earlier[-1])
        self._prompt()
        async for line in _lines():
            if line.strip():
                await self._send(line.strip())
            self._prompt()

    async def _send(self, line: str) -> None:
        try:
            content, photos = await asyncio.to_thread(self._read, line)
            await self.chat.send(content, photos=photos)
        except Refused as error:
            print(f"Not sent: {error}", file=sys.stderr)
        await self.chat.answered(self.conversation_id)
        for message in await self.chat.since(self.conversation_id, self.last_id):
            self.last_id = message.id
            if message.role != "customer":
                self.offered = message.choices
                await self._show(message)

    def _read(self, line: str) -> tuple[Content, list[bytes]]:
        command, _, rest = line.partition(" ")
        try:
            if command == "/photo":
                path, *caption = shlex.split(rest)
                return Content(text=" ".join(caption)), [Path(path).expanduser().read_bytes()]
            if command == "/pin":
                latitude, longitude = map(float, rest.replace(",", " ").split())
                return Content(
                    attachments=(Attachment("location", latitude=latitude, longitude=longitude),)
                ), []
        except OSError as error:
            raise Refused(f"{error.filename}: {error.strerror}.") from None
        except ValueError:
            raise Refused('Write "/photo PATH [CAPTION]" or "/pin LATITUDE LONGITUDE".') from None
        # There is nothing to tap here, so typing a button's label does that.
        picked = next((choice.id for choice in self.offered if words(choice.label) == words(line)), None)
        return Content(text=line, picked=picked if "?" not in line else None), []

    async def _show(self, message: Message) -> None:
        services = self.chat.services
        text = render_markdown(
            await services.store.write(
                rendering.as_markdown, self.conversation_id, message, services.config.base_url
            )
        )
        labels = [choice.label for choice in message.choices]
        if self.as_json:
            sources = to_jsonable_python(message.sources)
            reply = {"text": text, "language": message.language, "choices": labels, "sources": sources}
            print(json.dumps(reply, ensure_ascii=False), flush=True)
            return
        if message.sources:
            text += f"\n\n{render_markdown(footnotes(message, self.chat.line.deployment.texts))}"
        speaker = (f"{self.chat.line.deployment.title}: ", "bold red" if message.hazards else "bold cyan")
        self.console.print(Text.assemble(speaker, _CONTROL_CHARACTERS.sub("", text)))
        if labels:
            self.console.print(
                Text(_CONTROL_CHARACTERS.sub("", " ".join(f"[{label}]" for label in labels)), "cyan")
            )
        self.console.print()

    def _prompt(self) -> None:
        if self.interactive:
            self.console.print(Text("You: ", "bold"), end="")


async def _lines() -> AsyncIterator[str]:
    """Standard input, from a thread that Ctrl+C need not wait for."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line.decode("utf-8-sig", "replace")
