"""A stack's server in its own process, and customers who write to it."""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

from benchmarks import peers, workload
from benchmarks.measures import ROOT
from frontdesk.testing import ServerProcess
from frontdesk.testing.script import Call

_NO_TELEMETRY = {
    "AGNO_TELEMETRY": "false",
    "LANGSMITH_TRACING": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


@dataclass(frozen=True)
class Stack:
    name: str
    peer: str | None = None
    model: str = f"openai:{workload.MODEL}"
    model_seconds: float = 0
    in_process: bool = False
    assistant: str = "english"
    store: str = "usual"


@asynccontextmanager
async def serving(stack, folder, load, *, quiet_seconds=0, database_url=None):
    assistant = {
        "use": f"benchmarks.shop:{stack.assistant}",
        "model": stack.model,
        "daily_budget": {"dollars": 1e9, "tokens": 1e12},
    }
    channel = {**load.page.settings, "assistant": "shop", "quiet_seconds": quiet_seconds}
    environment = {
        **load.page.sim.environment,
        **_NO_TELEMETRY,
        "PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT)]),
        "MODEL_IN_PROCESS": "1" if stack.in_process else "",
        "FRONTDESK_DATABASE_URL": database_url or "",
    }
    config = {"assistants": {"shop": assistant}, "channels": {"page": channel}, "limits": {"enabled": False}}
    server = ServerProcess(folder, config, environment=environment)
    if stack.peer:
        server.program = [str(peers.python_of(stack.peer)), "-m", "benchmarks.peers.bot", stack.peer]
    async with server:
        load.url = f"{server.url}/webhooks/page"
        try:
            yield server
        except Exception as error:
            error.add_note(f"{stack.name}: {server.output[-3000:]}")
            raise


def think(request):
    """The simulated model."""
    if request.last_user_text.endswith(workload.LOOKUP) and not request.returned:
        return Call("get_order", order_id="A1")
    heard = sum(text.endswith((workload.PLAIN, workload.LOOKUP)) for _, text in request.messages)
    return workload.reply(heard, workload.ORDER if workload.ORDER in str(request.returned) else "")


class Load:
    """Customers who each write again as soon as they are answered."""

    def __init__(self, sim, session):
        self.page = sim.messenger
        self.page.on_send = lambda sent: self._waiting.pop(sent.recipient).set_result(sent.text)
        self.url = None
        self._session = session
        self._waiting = {}

    async def together(self, customers, numbers, *, tools=True):
        async def converse(customer):
            for number in numbers:
                await self.turn(customer, number, tools=tools)

        await asyncio.gather(*map(converse, customers))

    async def turn(self, customer, number, *, tools=True):
        """Returns the seconds it took. The reply must show that the model had all `number` earlier turns."""
        looks_up = tools and (customer + number) % 2
        body = self.page.body(self.page.text(str(customer), workload.LOOKUP if looks_up else workload.PLAIN))
        delivered = self._waiting[str(customer)] = asyncio.get_running_loop().create_future()
        start = time.perf_counter()
        async with self._session.post(self.url, data=body, headers=self.page.sign(body)) as response:
            response.raise_for_status()
        if (text := await asyncio.wait_for(delivered, 30)) != workload.reply(
            number + 1, workload.ORDER if looks_up else ""
        ):
            raise AssertionError(f"Turn {number + 1} was answered with {text!r}")
        return time.perf_counter() - start
