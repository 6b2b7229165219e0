"""One installation with every built-in assistant and channel, and the two ways to time it."""

import asyncio
import itertools
import os
import re
import resource
import subprocess
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

import aiohttp

from benchmarks import workload
from benchmarks.databases import database
from benchmarks.measures import QUICK, ROOT, cpu_seconds, peak_memory, scratch_folder
from frontdesk.store.database import Store
from frontdesk.testing import ServerProcess
from frontdesk.testing.simulator import Simulator

BY_CPU = bool(os.environ.get("BUSY"))
POSTGRESQL = os.environ.get("POSTGRESQL")
ME, PASSWORD = "ana@example.org", "a long enough password"
METRICS_TOKEN = "a token for the benchmark"
BUILT_IN = ("leads", "damage", "perm")


@dataclass(frozen=True)
class Sample:
    seconds: float
    stall: float | None = None
    megabytes: float = 0


@asynccontextmanager
async def open_site(scale):
    async with AsyncExitStack() as cleanup:
        folder = cleanup.enter_context(scratch_folder())
        url = cleanup.enter_context(database(POSTGRESQL))
        sim = await cleanup.enter_async_context(Simulator())
        store = await cleanup.enter_async_context(Store(folder / "data", url))
        site = Site(scale, folder, sim, store, url)
        cleanup.push_async_callback(site.set_serving, False)
        await site.command("account", "add", ME, "--role=admin", typed=PASSWORD)
        yield site


class Site:
    def __init__(self, scale, folder, sim, store, database_url):
        self.folder, self.sim, self.store = folder, sim, store
        self.samples = []
        self.numbers = itertools.count(15_550_000_000)
        """For customers and files that must be new."""
        self.http = None
        """Signed in as an admin, while the server runs."""
        self._scale, self._filled = scale, set()
        environment = {
            **sim.environment,
            "PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT)]),
            "FRONTDESK_DATABASE_URL": database_url or "",
        }
        self.server = ServerProcess(folder, _config(sim), environment=environment)
        self.server.program = [sys.executable, "-m", "benchmarks.watched", "serve"]

    def count(self, amount):
        return self._scale * (max(amount.usual // 50, 1) if QUICK else amount.usual)

    async def fill(self, *stocks):
        for stock in stocks:
            if stock not in self._filled:
                self._filled.add(stock)
                await stock(self)

    async def set_serving(self, wanted):
        if wanted and not self.http:
            await self.server.start()
            self.http = aiohttp.ClientSession(self.server.url, cookie_jar=aiohttp.CookieJar(unsafe=True))
            for name, provider in self.sim.providers.items():
                provider.webhook_url = f"{self.server.url}/webhooks/{name}"
            await self.fetch("/sign-in", {"email": ME, "password": PASSWORD, "next": "/account"})
            self.csrf = re.search(r'name="csrf" value="(\w+)"', await self.fetch("/account"))[1]
        elif self.http and not wanted:
            await self.http.close()
            await self.server.stop()
            self.http = None

    async def fetch(self, path, form=None, **options):
        """With a form, it is a POST, and its redirect is not followed."""
        method, expected = ("GET", [200]) if form is None else ("POST", [200, 204, 303])
        async with self.http.request(method, path, data=form, allow_redirects=False, **options) as response:
            body = await response.text(errors="replace")
        if response.status not in expected:
            raise AssertionError(f"{path}: {response.status} {body[-2000:]}\n{self.server.output[-2000:]}")
        return body

    @asynccontextmanager
    async def timed(self):
        """Takes a sample of what the server does during the block."""
        await self.fetch("/longest-stall")
        clock = (lambda: cpu_seconds(self.server.pid)) if BY_CPU else time.perf_counter
        started = clock()
        yield
        self.samples.append(Sample(clock() - started, float(await self.fetch("/longest-stall"))))

    @contextmanager
    def slowest(self):
        """Of the block's samples, keeps the longest time and the longest stall."""
        first = len(self.samples)
        yield
        taken = self.samples[first:]
        self.samples[first:] = [
            Sample(max(each.seconds for each in taken), max(each.stall for each in taken))
        ]

    async def command(self, *arguments, typed="", within=".", environment=None):
        """Runs `frontdesk`, takes a sample, and returns what it printed."""
        given, printed, errors = (self.folder / name for name in ("stdin", "stdout", "stderr"))
        given.write_text(f"{typed}\n")
        clock = _cpu_of_children if BY_CPU else time.perf_counter
        started, peak = clock(), 0
        with given.open() as stdin, printed.open("w") as stdout, errors.open("w") as stderr:
            process = subprocess.Popen(  # noqa: ASYNC220
                [sys.executable, "-m", "frontdesk", *map(str, arguments)],
                cwd=self.folder / within,
                env={**self.server.environment, **(environment or {})},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            )
        with process:
            while process.poll() is None:
                with suppress(TypeError):  # It has just ended.
                    peak = peak_memory(process.pid)
                await asyncio.sleep(0.005)
        self.samples.append(Sample(clock() - started, megabytes=peak))
        if process.returncode:
            raise AssertionError(f"{arguments}: {printed.read_text()[-2000:]}{errors.read_text()[-2000:]}")
        return printed.read_text()


def _cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _config(sim):
    """Each built-in is there twice, in guided mode and with a model, and on a Messenger and a web channel."""
    models = {"leads": "google:gemini-3.5-flash-lite"}
    budget = {"daily_budget": {"dollars": 1e9, "tokens": 1e12}}
    assistants = {
        **{name: {"use": name, "model": "guided"} for name in BUILT_IN},
        **{
            f"{name}_model": {"use": name, "model": models.get(name, f"openai:{workload.MODEL}"), **budget}
            for name in BUILT_IN
        },
        "manuals": {"instructions": "Answer from the manuals.", "knowledge": "manuals", "model": "guided"},
    }
    channels = {
        **{name: {**provider.settings, "assistant": "leads"} for name, provider in sim.providers.items()},
        **{f"{name}_page": {**sim.messenger.settings, "assistant": name} for name in assistants},
        **{f"{name}_web": {"type": "web", "assistant": name} for name in BUILT_IN},
    }
    return {
        "assistants": assistants,
        "channels": {name: {**table, "quiet_seconds": 0} for name, table in channels.items()},
        "limits": {"enabled": False},
        "metrics_token": METRICS_TOKEN,
    }
