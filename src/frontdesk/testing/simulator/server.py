"""The one loopback server that all simulated services share."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Self, TypeVar, cast

from aiohttp import ClientSession, ClientTimeout, TCPConnector, web

from frontdesk.testing.simulator.alerts import Alerts
from frontdesk.testing.simulator.messenger import Messenger
from frontdesk.testing.simulator.models.gemini import Gemini
from frontdesk.testing.simulator.models.model import Model
from frontdesk.testing.simulator.models.openai import OpenAI
from frontdesk.testing.simulator.provider import Provider
from frontdesk.testing.simulator.service import Rejected, Service
from frontdesk.testing.simulator.telegram import Telegram
from frontdesk.testing.simulator.whatsapp import Kapso, WhatsApp

S = TypeVar("S", bound=Service)
_Route = tuple[re.Pattern[str], Callable[..., Awaitable[web.StreamResponse]]]
_MAX_BODY = 64 * 2**20


class Simulator:
    """Outside services on 127.0.0.1, for the length of an `async with` block.

    `now` gives epoch seconds. With `record=False` nothing that grows with traffic is kept, for benchmarks.
    An exception in a script's step, such as a failed assertion, is raised again when the block ends.
    """

    def __init__(self, *, now: Callable[[], float] = time.time, port: int = 0, record: bool = True) -> None:
        self.now = now
        self.record = record
        self.model = Model(self)
        self.rejections: list[str] = []
        """Why each request that broke a contract was refused. Injected faults are not listed."""
        self._port = port
        self._services: dict[str, tuple[Service, list[_Route]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._crash: Exception | None = None

    async def __aenter__(self) -> Self:
        # Cancelling the handler when its caller leaves is what ends a `Hang`.
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        # A kept connection would go stale whenever the server under test restarts.
        self.client = ClientSession(connector=TCPConnector(force_close=True), timeout=ClientTimeout(total=30))
        self.messenger = self.service(Messenger)
        self.whatsapp = self.service(WhatsApp)
        self.kapso = self.service(Kapso)
        self.telegram = self.service(Telegram)
        self.providers: dict[str, Provider] = {
            each.prefix: each for each in (self.messenger, self.whatsapp, self.kapso, self.telegram)
        }
        """By the type of the channel that talks to each."""
        self.alerts = self.service(Alerts)
        self.environment = {
            "OPENAI_API_KEY": self.model.api_key,
            "OPENAI_BASE_URL": f"{self.service(OpenAI).url}/v1",
            "GEMINI_API_KEY": self.model.api_key,
            "GOOGLE_GEMINI_BASE_URL": self.service(Gemini).url,
        }
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self._runner.cleanup()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.client.close()
        if self._crash:
            raise self._crash

    def service(self, kind: type[S]) -> S:
        """The simulator's one instance of a service, mounted under its prefix on first use."""
        if kind.prefix not in self._services:
            new = kind(self)
            self._services[kind.prefix] = new, [(re.compile(p), h) for p, h in new.routes().items()]
        return cast(S, self._services[kind.prefix][0])

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run something in the background until it ends or the simulator does."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        prefix, _, path = request.path[1:].partition("/")
        if prefix not in self._services:
            return web.Response(status=404)
        service, routes = self._services[prefix]
        if service.outage:
            return service.error(service.outage)
        try:
            for pattern, handler in routes:
                if match := pattern.fullmatch(f"{request.method} /{path}"):
                    return await handler(request.clone(client_max_size=_MAX_BODY), *match.groups())
            raise Rejected(404, f"Unknown path: {request.method} /{path}")
        except Rejected as rejected:
            if self.record:
                self.rejections.append(f"{prefix}: {rejected}")
            return service.error(rejected.fail)
        except (ConnectionError, web.HTTPException):
            raise
        except Exception as error:
            self._crash = self._crash or error
            return web.Response(status=500, text=repr(error))
