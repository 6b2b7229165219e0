"""Three crowds against a real server on loopback, with default limits: `python -m tests.care.crowds`. Linux only."""

import asyncio
import io
import re
import time
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import psutil
from PIL import Image

from frontdesk.testing.process import ServerProcess
from frontdesk.testing.simulator import Simulator
from frontdesk.web import open_files
from tests.care.visitors import Visitor

ADDRESS = "192.0.2.7"
HAZARDS = (
    "I smell gas",
    "the water is rising",
    "a power line is down",
    "my oxygen machine has no power",
    "he is not breathing",
    "the carbon monoxide alarm is going off",
    "I want to kill myself",
)


@asynccontextmanager
async def site(limit="true"):
    with TemporaryDirectory() as folder:
        async with Simulator() as sim:
            channels = {"web": {"type": "web"}, "page": sim.messenger.settings}
            config = {
                "alerts": sim.alerts.url,
                "assistants": {"sara": {"use": "damage"}},
                "channels": {name: {**table, "assistant": "sara"} for name, table in channels.items()},
            }
            server = ServerProcess(Path(folder), config)
            server.program = ["sh", "-c", f'{limit}; exec "$@"', "sh", *server.program]
            async with server:
                sim.messenger.webhook_url = f"{server.url}/webhooks/page"
                yield sim, server


async def open_chats(limit):
    async with (
        site(limit) as (sim, server),
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as browser,
    ):
        held = []
        for _ in range(1050):
            visitor = await Visitor.arrive(server.url, ADDRESS)
            held.append(await browser.get(visitor.url + "/events", headers=visitor.headers))
        polling = sum(each.headers.get("Connection") == "close" for each in held)
        files, statuses = psutil.Process(server.pid).num_fds(), []
        for number in range(20):
            statuses.append(await sim.messenger.post(sim.messenger.text(f"{number}", "hello")))
        print(
            f"{limit}: {polling} of 1050 chats poll, {files} files, {statuses.count(200)} of 20 webhooks got 200"
        )


async def photos():
    Image.new("RGB", (6000, 4000), "teal").save(webp := io.BytesIO(), "WEBP")
    async with site() as (_, server):
        process, visitor = psutil.Process(server.pid), await Visitor.arrive(server.url, ADDRESS)

        def peak():
            return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) >> 10

        before = peak()
        assert (await visitor.say("", *[webp.getvalue()] * 6)).status == 204
        ids = [each.name for each in server.data_dir.glob("media/*/*")]
        for showing in ("first", "second"):
            began = process.cpu_times()
            shown = await asyncio.gather(*(visitor.get(f"/photos/{id}") for id in ids))
            assert [Image.open(io.BytesIO(each)).width for each in shown] == [1600] * 6
            cpu = sum(process.cpu_times()[:2]) - sum(began[:2])
            print(
                f"Six photos, {showing} showing: {cpu:.2f} s of CPU, peak memory from {before} to {peak()} MB"
            )


async def hazards():
    async with site() as (sim, server):
        received, began = sim.alerts.received, time.monotonic()
        visitors = [await Visitor.arrive(server.url, ADDRESS) for _ in range(150)]

        async def flood(visitor):
            for text in HAZARDS:
                assert (await visitor.say(text)).status == 204

        await asyncio.gather(*map(flood, visitors))
        ended = time.monotonic()
        await sim.messenger.post(sim.messenger.text("900", "I smell gas at 12 Elm Street"))
        await sim.alerts.until(lambda: any("Elm" in each.body for each in received), 120, str)
        waited = time.monotonic() - ended

        def told():
            """A digest's title repeats that of its first entry."""
            return sum(each.body.count("URGENT: ") or 1 for each in received) - 1

        await sim.alerts.until(lambda: told() >= 1050, 120, lambda: f"only {told()}")
        print(
            f"{told()} hazards in {ended - began:.0f} s came as {len(received) - 1} alerts, the last "
            f"{time.monotonic() - ended:.0f} s after the flood. The real one took {waited:.2f} s"
        )


async def main():
    open_files.raise_limit()
    await open_chats("ulimit -Sn 1024")
    await open_chats("ulimit -n 1024")
    await photos()
    await hazards()


if __name__ == "__main__":
    asyncio.run(main())
