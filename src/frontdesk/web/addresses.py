"""The limit on what one network address may ask for in a minute."""

import hmac
import ipaddress
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import structlog
from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from frontdesk.core.clock import MINUTE
from frontdesk.engine.desk import Desk
from frontdesk.store import counters
from frontdesk.store.database import StoreError
from frontdesk.web.refusals import refused

log = structlog.get_logger()

MOST_OPEN = 2000
"""Requests from one address at once, in one process. Each open chat is one."""
BYTES_A_REQUEST = 100_000
_WRITES_TO_THE_LIMIT = 100
_FOR_AN_EMERGENCY = re.compile(r"/chat/[^/]+/(visitors|messages|events)")
"""What it takes to tell of a hazard and read the advice."""


@dataclass(slots=True)
class _Use:
    shared: float = 0
    """Every process's total, when we last added to it."""
    unshared: float = 0
    logged: bool = False


class Addresses:
    """Counts in memory and adds to the store in steps, so that most requests cost no query, and a refusal none."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._limit = desk.config.limits.requests_per_minute
        self._minute = 0
        self._uses: defaultdict[str, _Use] = defaultdict(_Use)
        self.open: Counter[str] = Counter()

    def of(self, scope: Scope) -> str | None:
        """None for a request that is not limited."""
        client = scope.get("client")
        return _network(client[0]) if client and self._desk.config.limits.enabled else None

    def hash_of(self, address: str) -> str:
        """What is stored in its place. It is so short that even with the key, it fits hundreds of addresses."""
        return hmac.new(self._desk.secret.encode(), address.encode(), "sha256").hexdigest()[:6]

    def add_bytes(self, address: str, size: int) -> None:
        self._use(address).unshared += size / BYTES_A_REQUEST

    async def refusal(self, address: str) -> HTTPException | None:
        """Count a request. Returns the answer to give if it is one too many."""
        use = self._use(address)
        if use.shared + use.unshared >= self._limit or self.open[address] >= MOST_OPEN:
            return self._refuse(address, use)
        use.unshared += 1
        if use.unshared >= self._limit / _WRITES_TO_THE_LIMIT:
            await self._share(address, use)
        return None

    def _use(self, address: str) -> _Use:
        if (minute := int(self._desk.clock.now() // MINUTE)) != self._minute:
            self._minute = minute
            self._uses.clear()
        return self._uses[address]

    async def _share(self, address: str, use: _Use) -> None:
        amount, use.shared, use.unshared = use.unshared, use.shared + use.unshared, 0
        name = self.hash_of(address)
        period = counters.minute(self._minute * MINUTE)
        with suppress(StoreError):  # This process's own count still limits the address.
            total = await self._desk.store.write(counters.add_and_get, f"requests:{name}", period, amount)
            use.shared = max(use.shared, total)

    def _refuse(self, address: str, use: _Use) -> HTTPException:
        if not use.logged:
            use.logged = True
            log.warning("address_limited", address=address)
        if metrics := self._desk.metrics:
            metrics.limited("address")
        wait = MINUTE - int(self._desk.clock.now() % MINUTE)
        detail = "Too many requests from your network. Try again in a minute."
        return HTTPException(429, detail, {"Retry-After": str(wait)})


@lru_cache(4096)
def _network(host: str) -> str | None:
    """This machine's own address is an operator's tool, or a proxy that speaks for everyone."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return "unknown"
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback:
        return None
    # One IPv6 subscriber has a whole /64.
    return str(address if address.version == 4 else ipaddress.IPv6Network((int(address), 64), strict=False))


class LimitAddresses:
    """Middleware, for every request but webhooks."""

    def __init__(self, app: ASGIApp, addresses: Addresses) -> None:
        self._app = app
        self._addresses = addresses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        addresses = self._addresses
        if not (address := addresses.of(scope)):
            return await self._app(scope, receive, send)
        if refusal := await addresses.refusal(address):
            if not _FOR_AN_EMERGENCY.fullmatch(scope["path"]):
                return await refused(refusal)(scope, receive, send)
            scope["refusal"] = refusal  # The chat raises it, unless the visitor is in danger.

        async def counted() -> Message:
            message = await receive()
            addresses.add_bytes(address, len(message.get("body", b"")))
            return message

        addresses.open[address] += 1
        try:
            await self._app(scope, counted, send)
        finally:
            addresses.open[address] -= 1
            if not addresses.open[address]:
                del addresses.open[address]
