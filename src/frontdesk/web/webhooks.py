"""Providers' webhooks: verify, parse, commit, and only then answer 200."""

import time

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from frontdesk.channels.payloads import parse_json
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound import arrivals
from frontdesk.engine.inbound.polling import acknowledge
from frontdesk.engine.setup.deployment import Line
from frontdesk.store.database import StoreError
from frontdesk.web.addresses import Addresses
from frontdesk.web.refusals import capped, refused, store_failed

MAX_WEBHOOK_BYTES = 3 * 1024 * 1024
"""The most that Meta sends in one body."""
_PREFIX = "/webhooks/"


class Webhooks:
    """Middleware that serves /webhooks/NAME. These are the busiest requests, and need no routing."""

    def __init__(self, app: ASGIApp, desk: Desk, addresses: Addresses) -> None:
        self._app = app
        self._desk = desk
        self._addresses = addresses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith(_PREFIX):
            await self._app(scope, receive, send)
            return
        desk, line = self._desk, self._desk.lines.get(scope["path"].removeprefix(_PREFIX).rstrip("/"))
        started, status = time.monotonic(), 503
        try:
            response = await _answer(desk, line, Request(scope, receive))
            status = response.status_code
        except StoreError as error:
            response = await store_failed(scope, error)
        except HTTPException as error:  # Only refused webhooks count towards an address's limit.
            status, address = error.status_code, self._addresses.of(scope)
            response = refused((address and await self._addresses.refusal(address)) or error)
        finally:
            if desk.metrics and line:
                desk.metrics.webhook(line.channel.name, status, time.monotonic() - started)
        await response(scope, receive, send)


async def _answer(desk: Desk, line: Line | None, request: Request) -> Response:
    if line is None or line.channel.local:
        raise HTTPException(404, "No channel has this name.")
    if request.method not in ("POST", "GET", "HEAD"):
        raise HTTPException(405, headers={"Allow": "GET, HEAD, POST"})
    if request.method != "POST":
        if (challenge := line.channel.handshake(request.query_params)) is None:
            raise HTTPException(403, "The verify token is wrong.")
        return PlainTextResponse(challenge, headers={"X-Content-Type-Options": "nosniff"})

    body = await capped(request, MAX_WEBHOOK_BYTES).body()
    if not line.channel.verify(request.headers, body):
        raise HTTPException(401, "The signature is missing or wrong.")
    try:
        text = body.decode()
        payload = parse_json(text)
    except ValueError:
        raise HTTPException(400, "The body is not JSON.") from None
    events = list(line.channel.parse(request.headers, payload))
    await arrivals.receive(desk.services, line, events, text)
    await acknowledge(line.channel, events)
    return Response()  # A body would be a second write to the socket.
