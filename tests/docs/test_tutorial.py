"""The tutorial, followed word for word in an empty folder, with the wheel.

Two things differ: `pip install` is the `installed` fixture, and the server takes a free port.
"""

import asyncio
import re
import shlex
import subprocess

import aiohttp

from frontdesk.testing import ServerProcess
from tests.console.conftest import Client
from tests.docs.pages import ROOT, blocks

TUTORIAL = ROOT / "docs" / "tutorial.md"
INSTALL = ["python3 -m venv .venv", "source .venv/bin/activate", "pip install /path/to/frontdesk"]
TYPED = ("You: ", "Password: ")
ADDRESS = "http://127.0.0.1:8000"


class Reader:
    def __init__(self, installed, folder):
        self.installed = installed
        self.folder = folder
        self.ran = []

    async def follow(self, block):
        if block.language == "sh":
            self.install(block.code.splitlines())
        elif block.language == "console":
            for command, *shown in (each.splitlines() for each in re.split(r"(?m)^\$ ", block.code)[1:]):
                self.ran.append(command)
                if command.startswith("frontdesk serve"):
                    await self.serve(command, shown)
                else:
                    await asyncio.to_thread(self.run, command, shown)
        else:
            self.write(block)

    def install(self, lines):
        if lines != INSTALL:
            assert lines == ["pip install pytest"]
            self.installed.add("pytest")
            (self.installed.bin / "pytest").write_text('#!/bin/sh\nexec python -m pytest "$@"\n')
            (self.installed.bin / "pytest").chmod(0o755)

    def write(self, block):
        how, name = re.fullmatch(
            r"(Save this as|Add this to the (?:end|top) of) `(.+)`:", block.lead
        ).groups()
        file = self.folder / name
        before = file.read_text() if "end" in how else ""
        file.write_text(before + block.code + (file.read_text() if "top" in how else ""))

    def run(self, command, shown):
        self.typed = [line.partition(": ")[2] for line in shown if line.startswith(TYPED)]
        done = subprocess.run(
            shlex.split(command),
            input="".join(f"{line}\n" for line in self.typed),
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=self.installed.environment,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        assert_printed([line for line in shown if not line.startswith(TYPED)], done.stdout)

    async def serve(self, command, shown):
        server = ServerProcess(self.folder, environment=self.installed.environment)
        server.program = shlex.split(command)
        async with (
            server,
            aiohttp.ClientSession(server.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as http,
        ):
            assert_printed(shown, server.output.replace(server.url, ADDRESS))
            browser = Client(http)
            form = (await browser.get("/sign-in")).page.select("form input[type=hidden]")
            hidden = {each["name"]: each.get("value", "") for each in form}
            await browser.post("/sign-in", **hidden, email="you@example.org", password=self.typed[0])
            table = re.findall(rf"\| <{ADDRESS}(.+?)> \|.*?\*\*(.+?)\*\*", TUTORIAL.read_text())
            assert len(table) == 3
            for path, words in table:
                assert words in (await browser.get(path)).text, path


def assert_printed(lines, output):
    """In this order, among others."""
    assert re.search(".*?".join(map(re.escape, lines)), output, re.DOTALL), f"{lines}\nis not in\n{output}"


async def test_the_tutorial_works_word_for_word(installed, tmp_path):
    (tmp_path / "empty").mkdir()
    reader = Reader(installed, tmp_path / "empty")
    for block in blocks(TUTORIAL):
        await reader.follow(block)
    assert (reader.ran[0], reader.ran[-1]) == ("frontdesk init", "pytest bakery")
