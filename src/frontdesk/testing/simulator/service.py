"""What every simulated service is made of, and the faults that a test can queue for it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from aiohttp import web
from pydantic_core import to_json

from frontdesk.testing.script import Fail, Hang

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator

Json: TypeAlias = dict[str, Any]
Routes: TypeAlias = dict[str, Callable[..., Awaitable[web.StreamResponse]]]


@dataclass
class Drop:
    """Close the connection without accepting the request."""


@dataclass
class AcceptThenDrop:
    """Accept the request and close the connection: it took effect, but the caller never learns so."""


@dataclass
class AcceptThenHang:
    """Accept the request, and stall before saying so."""

    seconds: float = 3600


Fault: TypeAlias = Fail | Hang | Drop | AcceptThenDrop | AcceptThenHang


@dataclass
class _Queued:
    fault: Fault
    times: int | None
    to: str | None


class Faults:
    def __init__(self) -> None:
        self._queue: list[_Queued] = []

    def add(self, fault: Fault, *, times: int | None = 1, to: str | None = None) -> None:
        """Queue a fault for `times` requests (None: until cleared), for anyone or only for recipient `to`."""
        if times != 0:
            self._queue.append(_Queued(fault, times, to))

    def clear(self) -> None:
        self._queue.clear()

    def is_queued_for(self, to: str) -> bool:
        return any(queued.to == to for queued in self._queue)

    def take(self, to: str | None = None) -> Fault | None:
        for queued in self._queue:
            if queued.to in (None, to):
                if queued.times == 1:
                    self._queue.remove(queued)
                elif queued.times is not None:
                    queued.times -= 1
                return queued.fault
        return None


class Rejected(Exception):
    """Raised by a handler when a request breaks the service's contract."""

    def __init__(
        self, status: int, message: str, code: str | int | None = None, subcode: int | None = None
    ) -> None:
        super().__init__(message)
        self.fail = Fail(status, code, subcode, message)


class Service:
    """One outside service. Give it a `prefix` and `routes`, and reach it with `sim.service(TheClass)`."""

    prefix: ClassVar[str]
    """The first segment of the service's paths."""

    def __init__(self, sim: "Simulator") -> None:
        self.sim = sim
        self.url = f"{sim.url}/{self.prefix}"
        self.faults = Faults()
        self.outage: Fail | None = None
        """While set, the answer to every request."""
        self._changed = asyncio.Event()
        self._set_up()

    def _set_up(self) -> None:
        """Make the state that a subclass adds."""

    def routes(self) -> Routes:
        """Handlers by pattern, such as `POST /bot([^/]+)/send`. Each gets the request, then the groups."""
        raise NotImplementedError

    def error_body(self, fail: Fail) -> Json:
        """The service's own way of wording an error."""
        return {"error": fail.message}

    def error(self, fail: Fail) -> web.Response:
        response = json_response(self.error_body(fail), fail.status)
        if fail.retry_after is not None:
            response.headers["Retry-After"] = str(fail.retry_after)
        return response

    async def attempt(
        self, request: web.BaseRequest, accept: Callable[[], Any], to: str | None = None
    ) -> web.Response:
        """Answer a valid request with the JSON that `accept` returns, unless a queued fault interferes."""
        fault = self.faults.take(to)
        match fault:
            case Fail():
                return self.error(fault)
            case Drop():
                return drop(request)
            case Hang():
                await asyncio.sleep(fault.seconds)
        body = accept()
        self._changed.set()
        match fault:
            case AcceptThenDrop():
                return drop(request)
            case AcceptThenHang():
                await asyncio.sleep(fault.seconds)
        return json_response(body)

    async def until(self, done: Callable[[], bool], timeout: float, problem: Callable[[], str]) -> None:
        """Wait until `done`, which is asked again after each accepted request."""
        try:
            async with asyncio.timeout(timeout):
                while not done():
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            raise TimeoutError(
                f"After {timeout} s, {problem()}. Latest rejections: {self.sim.rejections[-3:]}"
            ) from None


def json_response(body: Any, status: int = 200) -> web.Response:
    return web.Response(body=to_json(body), status=status, content_type="application/json")


def drop(request: web.BaseRequest) -> web.Response:
    """Close the connection. The response only satisfies aiohttp and is never sent."""
    if request.transport:
        request.transport.close()
    return web.Response()


@contextmanager
def parsing(code: str | int | None = None) -> Iterator[None]:
    """Reject a body that turns out to have the wrong shape while it is read."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Rejected(400, f"Invalid request body: {error!r}", code) from error


def length(text: str) -> int:
    """As providers count it, in UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2
