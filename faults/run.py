"""One run: start everything, keep customers writing while faults are inflicted, and let it settle."""

import asyncio
import itertools
import pickle
import re
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass
from signal import SIGKILL, SIGTERM

import aiohttp

from faults import stored, tally
from faults.channels import APIS
from faults.customers import Customer
from faults.dice import Dice
from faults.evidence import Evidence
from faults.havoc import Havoc
from faults.model import Model
from faults.postgres import Postgres
from faults.processes import Process
from faults.provider import Provider
from faults.servers import Servers
from faults.staff import Staff, add_account
from faults.traps import Traps
from frontdesk.testing.process import write_config
from frontdesk.testing.script import Script
from frontdesk.testing.simulator import Simulator


@dataclass(frozen=True)
class Plan:
    database: str
    messages: int = 50_000
    kills: int = 200
    seed: int = 1
    at_once: int = 300
    """The most customers that are writing. Fewer are, while replies are slow."""
    rounds: int = 6
    """The bursts that each writes."""
    scale: float = 1
    """Shortens the server's waits, such as the hold on a send in doubt, and the faults with them."""
    broken: str | None = None
    """A mechanism to break, from `tampering.BREAKS`."""

    @property
    def quiet_seconds(self):
        return 0.5 * self.scale


SHORT = {"messages": 400, "kills": 5, "at_once": 24, "rounds": 2, "scale": 0.2}


_NAMING_A_CONVERSATION = re.compile(r"(.*?)/console/conversations/(\w+)", re.DOTALL)
"""An alert ends with its link. A digest holds several, each with its own title."""
_OVER_THE_RATE = ("telegram: Too Many Requests", "whatsapp: Rate limit hit")
_FEWEST_CUSTOMERS = 40
_SLOW_SECONDS = 1
"""How long the usual reply may take after the quiet, before new customers stay away."""


@dataclass
class Result:
    """All that the checker needs, kept in the run's folder."""

    plan: Plan
    evidence: Evidence
    stored: dict
    problems: list[str]
    """What went wrong besides the guarantees, such as a process that ended by itself."""
    faults: Counter
    cpu_seconds: dict[str, float]

    def save(self, folder):
        (folder / "result.pickle").write_bytes(pickle.dumps(self))

    @staticmethod
    def load(folder):
        return pickle.loads((folder / "result.pickle").read_bytes())


async def run(plan, folder, report=lambda progress: None):
    dice, evidence = Dice(plan.seed), Evidence(plan.quiet_seconds, hold_seconds=10 * plan.scale)
    cpu_before = time.process_time()
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if plan.database == "postgresql" else None
        url = postgres.url if postgres else f"sqlite:///{folder / 'data/frontdesk.db'}"
        sim = await stack.enter_async_context(Simulator())
        sim.model.requests = _Unkept()
        model = Model(dice)
        sim.model.script = Script(then=model)
        write_config(folder, _config(sim, evidence, folder, url))
        await asyncio.to_thread(add_account, folder)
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
        servers = Servers(processes, session, dice)
        provider, staff = Provider(sim, servers, dice, evidence), Staff(servers, evidence)
        await staff.sign_in()
        traps = Traps(processes, postgres, provider, model, evidence)
        havoc = Havoc(processes, postgres, provider, traps, dice, plan.scale)
        await _storm(plan, provider, staff, havoc, report)
        report("Waiting for the last replies")
        await _settle(url, provider, seconds=60 + 24 * evidence.hold_seconds)
        await asyncio.gather(*(process.end(SIGTERM) for process in processes))

        evidence.havoc = havoc.times
        for alert in sim.alerts.received:
            for text, conversation_id in _NAMING_A_CONVERSATION.findall(f"{alert.title}\n{alert.body}"):
                evidence.alerts[conversation_id].append(text)
        everyone = stored.read(url)
    cpu_seconds = {
        "servers and workers": sum(process.cpu_seconds for process in processes),
        "PostgreSQL": postgres.cpu_seconds if postgres else 0,
        "customers, provider and model": time.process_time() - cpu_before,
    }
    # A process that has just started knows nothing of the last one's pace. Such a send is tried again.
    rejections = [each for each in sim.rejections if each not in _OVER_THE_RATE]
    dice.thrown["send over the provider's rate"] = len(sim.rejections) - len(rejections)
    return Result(plan, evidence, everyone, havoc.problems + rejections, +dice.thrown, cpu_seconds)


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
    channel = {"assistant": "tally", "quiet_seconds": evidence.quiet_seconds}
    names = [api.channel.name for api in APIS]
    return {
        "data_dir": str(folder / "data"),
        "database_url": url,
        "alerts": sim.alerts.url,
        "limits": {"enabled": False},
        "assistants": {"tally": assistant},
        "channels": {name: sim.providers[name].settings | channel for name in names},
    }


async def _storm(plan, provider, staff, havoc, report):
    """Faults go by progress and not by the clock, so that a slow machine is tested no less."""
    closing, visits = asyncio.Event(), set()

    async def let_customers_in():
        for number in itertools.count():
            while len(visits) >= plan.at_once or (len(visits) >= _FEWEST_CUSTOMERS and is_slow()):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            visit = group.create_task(Customer(number, plan, provider, staff).visit(plan.rounds, closing))
            visits.add(visit)
            visit.add_done_callback(visits.discard)
            await asyncio.sleep(0.03)

    def is_slow():
        return provider.usual_wait > plan.quiet_seconds + _SLOW_SECONDS

    async with asyncio.TaskGroup() as group:
        door = group.create_task(let_customers_in())
        faults = havoc.plan(plan.kills)
        for done, fault in enumerate(faults):
            # What is left is shared between the faults to come, with some traffic between any two.
            share = (plan.messages - provider.acknowledged) / (len(faults) - done)
            due = provider.acknowledged + max(share, plan.messages / len(faults) / 4)
            while provider.acknowledged < due:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            await havoc.inflict(fault)
            report(
                f"{provider.acknowledged} messages, {len(visits)} customers, replies in "
                f"{provider.usual_wait:.1f} s. Fault {done + 1} of {len(faults)}: {fault.__name__}"
            )
        door.cancel()
        closing.set()


async def _settle(url, provider, seconds):
    """What is still unfinished after this is the checker's to report."""
    stop_at = time.monotonic() + seconds
    while time.monotonic() < stop_at and (provider.under_way or await asyncio.to_thread(stored.is_busy, url)):  # noqa: ASYNC110
        await asyncio.sleep(0.3)
