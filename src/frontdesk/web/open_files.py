"""Each connection is an open file. Open chats may take half of what the process is allowed, and no more."""

import sys
from collections.abc import Callable
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_WANTED = (65_536, 10_240)
"""macOS may refuse more than the second, whatever its hard limit says."""

if sys.platform == "win32":

    def raise_limit() -> None:
        """Windows has no such limit on sockets."""

    def limit() -> int:
        return _WANTED[0]

else:
    import resource

    def raise_limit() -> None:
        """The usual 1,024 is only a default, which a process may raise as far as its hard limit."""
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        for wanted in _WANTED:
            allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            if allowed > limit():
                with suppress(ValueError, OSError):
                    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))

    def limit() -> int:
        soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return sys.maxsize if soft == resource.RLIM_INFINITY else soft


def keeping_room(app: ASGIApp, connections: Callable[[], int]) -> ASGIApp:
    """Past half the limit, each connection closes with its answer. The rest is for webhooks, models and sends.

    `scope["crowded"]` tells a chat not to hold its stream open.
    """
    most = limit() // 2

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if connections() <= most:
            await app(scope, receive, send)
            return

        async def closing(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"connection", b"close")]
            await send(message)

        await app({**scope, "crowded": True}, receive, closing)

    return guarded
