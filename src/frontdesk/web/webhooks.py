"""Providers' webhooks: verify, parse, commit, and only then answer 200."""

import time

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from frontdesk.channels.payloads import parse_json
from frontdesk.engine.deployment import Line
from frontdesk.engine.desk import Desk
from frontdesk.engine.polling import acknowledge
from frontdesk.web.addresses import Addresses
from frontdesk.web.bodies import capped

MAX_WEBHOOK_BYTES = 3 * 1024 * 1024
"""The most that Meta sends in one body."""


async def webhook(request: Request) -> Response:
    desk: Desk = request.app.state.desk
    line = desk.lines.get(request.path_params["name"])
    started, status = time.monotonic(), 503
    try:
        response = await _answer(desk, line, request)
        status = response.status_code
        return response
    except HTTPException as error:
        status = error.status_code
        addresses: Addresses = request.app.state.addresses
        address = addresses.of(request.scope)
        raise (address and await addresses.refusal(address)) or error from None
    finally:
        if desk.metrics and line:
            desk.metrics.webhook(line.channel.name, status, time.monotonic() - started)


async def _answer(desk: Desk, line: Line | None, request: Request) -> Response:
    if line is None or line.channel.local:
        raise HTTPException(404, "No channel has this name.")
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
    await desk.receive(line, events, text)
    await acknowledge(line.channel, events)
    return Response()  # A body would be a second write to the socket.
