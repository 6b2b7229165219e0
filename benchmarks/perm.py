"""50,000 cases: importing them with the real command, then asking about them through the engine."""

import asyncio
import os
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from benchmarks.perm_cases import write_csv, write_xlsx
from frontdesk.config import Config
from frontdesk.core.messages import Content
from frontdesk.engine.desk import Desk
from frontdesk.engine.local_chat import LocalChat
from frontdesk.store import accounts

CASES = 50_000
OWNER = "kim@firm.test"
QUESTIONS = ["Case summary", "What is due in the next 30 days?", "What is overdue?", "Show my F-031234 case"]


def main():
    today = datetime.now(UTC).date()
    for write, suffix in ((write_csv, "csv"), (write_xlsx, "xlsx")):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write(file := folder / f"cases.{suffix}", CASES, today)
            _command(folder, "account", "add", OWNER, typed="a long enough password\n")
            for run in ("import", "import again") if suffix == "csv" else ("import",):
                wall, cpu, last_line = _command(folder, "perm", "import", file.name, "--owner", OWNER)
                print(f"{suffix:4} {run:12} {wall:5.1f} s, {cpu:5.1f} s of CPU   {last_line}", flush=True)
            if suffix == "csv":
                asyncio.run(_ask(folder / "data"))
    print(f"Peak memory of an import: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MB")


def _command(folder, *arguments, typed=""):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    environment = {name: value for name, value in os.environ.items() if not name.startswith("FRONTDESK_")}
    program, started, used = [sys.executable, "-m", "frontdesk", *arguments], time.perf_counter(), cpu()
    done = subprocess.run(
        program, cwd=folder, env=environment, input=typed, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - started, cpu() - used, done.stdout.splitlines()[-1]


async def _ask(data_dir):
    """A whole guided turn: from storing the message to the committed reply."""
    assistants = {"perm": {"use": "perm", "model": "guided"}}
    channels = {"web": {"type": "web", "assistant": "perm"}}
    async with Desk(
        Config(assistants=assistants, channels=channels, data_dir=data_dir, database_url=None)
    ) as desk:
        chat = LocalChat(desk, desk.lines["web"], (await desk.store.read(accounts.named, OWNER)).sender)
        conversation = await chat.conversation_id()
        for question in QUESTIONS:
            walls, used = [], time.process_time()
            for _ in range(15):
                started = time.perf_counter()
                await chat.send(Content(text=question))
                await chat.answered(conversation)
                walls.append(time.perf_counter() - started)
            cpu = (time.process_time() - used) / len(walls)
            reply = (await chat.since(conversation, 0))[-1].text.partition("\n")[0]
            print(
                f"  {question:34} median {median(walls) * 1000:4.0f} ms, {cpu * 1000:4.0f} ms of CPU   {reply}"
            )
