"""Serving a desk over HTTP."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from yarl import URL

from frontdesk.core.errors import FrontdeskError
from frontdesk.engine.desk import Desk
from frontdesk.web.app import create_app
from frontdesk.web.open_files import keeping_room
from frontdesk.web.refusals import unavailable

_GRACE_SECONDS = 5


class Server(uvicorn.Server):
    def __init__(self, desk: Desk, app: ASGIApp | None = None, *, demo: bool = False) -> None:
        app = keeping_room(app or create_app(desk, demo=demo), lambda: len(self.server_state.connections))
        # No access log: paths hold link tokens, and queries hold Meta's verify token.
        config = uvicorn.Config(
            _unavailable_if_cut_short(app),
            access_log=False,
            log_config=None,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._desk = desk

    @asynccontextmanager
    async def in_background(self, listener: socket.socket) -> AsyncIterator[None]:
        """Serve for the length of a block, leaving signals to the caller."""
        self.config.load()
        self.lifespan = self.config.lifespan_class(self.config)
        await self.startup([listener])
        try:
            yield
        finally:
            await self.shutdown()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._desk.live.close()  # Event streams would otherwise stay open for ever.
        await super().shutdown(sockets)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn would raise the signal again once it has stopped, and kill us before the desk has drained.
        previous = {
            number: signal.signal(number, self.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


def _unavailable_if_cut_short(app: ASGIApp) -> ASGIApp:
    """uvicorn cancels the requests that outlast a shutdown's grace, and would answer them with 500."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        answering = False

        async def answer(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            await app(scope, receive, answer)
        except asyncio.CancelledError:
            if answering:
                raise
            await unavailable("The server is stopping.")(scope, receive, send)

    return guarded


def bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise FrontdeskError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from None
    # asyncio does not set this on a socket that it was handed, and each page would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return str(URL.build(scheme="http", host=local, port=port))
