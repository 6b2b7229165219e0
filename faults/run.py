"""One run: start everything, keep customers writing while faults are inflicted, let it settle, and check."""

import asyncio
import itertools
import re
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass
from signal import SIGKILL, SIGTERM

import aiohttp

from faults import checker, stored, tally
from faults.customers import Customer
from faults.dice import Dice
from faults.evidence import Evidence
from faults.havoc import Havoc
from faults.model import Model
from faults.postgres import Postgres
from faults.processes import Process
from faults.provider import Provider
from frontdesk.testing.process import write_config
from frontdesk.testing.script import Script
from frontdesk.testing.simulator import Simulator


@dataclass(frozen=True)
class Plan:
    database: str
    messages: int = 50_000
    kills: int = 200
    seed: int = 1
    at_once: int = 150
    """How many customers are writing."""
    rounds: int = 6
    """The bursts that each writes."""
    scale: float = 1
    """Shortens the server's waits, such as the 30 s hold on a send in doubt, and the faults with them."""
    minutes: float = 600
    """To fit all the faults into this time, it makes do with fewer messages."""
    broken: str | None = None
    """A mechanism to break, from `tampering.BREAKS`."""


SHORT = {"messages": 400, "kills": 5, "at_once": 24, "rounds": 2, "scale": 0.2}


@dataclass
class Result:
    violations: list[checker.Violation]
    problems: list[str]
    """What went wrong besides the guarantees, such as a process that ended by itself."""
    figures: Counter
    faults: Counter
    takeovers: list[float]


async def run(plan, folder, report=lambda progress: None):
    dice, evidence = Dice(plan.seed), Evidence(quiet_seconds=0.5 * plan.scale, hold_seconds=30 * plan.scale)
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if plan.database == "postgresql" else None
        url = postgres.url if postgres else f"sqlite:///{folder / 'data/frontdesk.db'}"
        sim = await stack.enter_async_context(Simulator())
        sim.model.requests = _Unkept()
        model = Model(dice)
        sim.model.script = Script(then=model)
        write_config(folder, _config(sim, evidence, folder, url))
        processes = [
            Process(
                f"{command}-{number}", command, folder, sim.environment, scale=plan.scale, broken=plan.broken
            )
            for number, command in enumerate(
                ["serve", "serve", "worker", "worker"] if postgres else ["serve"]
            )
        ]
        for process in processes:
            stack.push_async_callback(process.end, SIGKILL)
        await asyncio.gather(*(process.start() for process in processes))

        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=2)
        session = await stack.enter_async_context(aiohttp.ClientSession(connector=connector))
        provider = Provider(
            sim, session, dice, evidence, lambda: [each.url for each in processes if each.url]
        )
        havoc = Havoc(processes, postgres, provider, model, dice, plan.scale)
        await _storm(plan, provider, evidence, havoc, report)
        await _settle(url, provider, seconds=60 + 8 * evidence.hold_seconds)
        await asyncio.gather(*(process.end(SIGTERM) for process in processes))

        for alert in sim.alerts.received:
            evidence.alerts[re.search(r"From: (\w+)", alert.body)[1]].append(alert.title)
        violations, figures = checker.check(url, evidence)
        problems = havoc.problems + sim.rejections + sorted(provider.problems)
        return Result(violations, problems, figures, +dice.thrown, havoc.takeovers)


class _Unkept(list):
    def append(self, request):
        """The model's requests would fill the memory."""


def _config(sim, evidence, folder, url):
    assistant = {
        "use": "faults.tally:assistant",
        "model": tally.MODELS,
        "model_timeout_seconds": 10,
        "daily_budget": {"dollars": 1e9, "tokens": 1e12},
    }
    channel = {**sim.messenger.settings, "assistant": "tally", "quiet_seconds": evidence.quiet_seconds}
    return {
        "data_dir": str(folder / "data"),
        "database_url": url,
        "alerts": sim.alerts.url,
        "limits": {"enabled": False},
        "assistants": {"tally": assistant},
        "channels": {"page": channel},
    }


async def _storm(plan, provider, evidence, havoc, report):
    """Faults go by progress and not by the clock, so that a slow machine is tested no less."""
    numbers, over, start = itertools.count(), False, time.monotonic()

    async def keep_visiting():
        while not over:
            await Customer(next(numbers), plan.seed, provider, evidence).visit(plan.rounds)

    async with asyncio.TaskGroup() as group:
        for _ in range(plan.at_once):
            group.create_task(keep_visiting())
        faults = havoc.plan(plan.kills)
        for done, fault in enumerate(faults, 1):
            # Some traffic between any two, even when a long fault has put us ahead.
            share = plan.messages / len(faults)
            due = max(done * share, provider.acknowledged + share / 4)
            latest = start + plan.minutes * 60 * done / len(faults)
            while provider.acknowledged < due and time.monotonic() < latest:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            await havoc.inflict(fault)
            report(f"{provider.acknowledged} messages, fault {done} of {len(faults)}: {fault.__name__}")
        over = True


async def _settle(url, provider, seconds):
    """What is still unfinished after this is the checker's to report."""
    stop_at = time.monotonic() + seconds
    while time.monotonic() < stop_at and (provider.under_way or await asyncio.to_thread(stored.is_busy, url)):  # noqa: ASYNC110
        await asyncio.sleep(0.3)
