"""The simulated Page and alert receiver, and adding a service."""

import asyncio
import hmac
import json

import aiohttp
import apprise
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from frontdesk.testing.simulator import AcceptThenDrop, AcceptThenHang, Drop, Fail, Hang, Service

ANA = "2001"
YES = {"content_type": "text", "title": "Yes", "payload": "yes"}


@pytest.fixture
def page(sim):
    sim.messenger.text(ANA, "Hi")
    return sim.messenger


@pytest.fixture
async def webhooks(page):
    """The events that reach a server which checks signatures and refuses its first request."""
    events, statuses = asyncio.Queue(), [503]

    async def receive(request):
        body = await request.read()
        digest = hmac.new(page.settings["app_secret"].encode(), body, "sha256").hexdigest()
        assert request.headers["X-Hub-Signature-256"] == f"sha256={digest}"
        if statuses:
            return web.Response(status=statuses.pop())
        for event in json.loads(body)["entry"][0]["messaging"]:
            events.put_nowait(event)
        return web.Response()

    app = web.Application()
    app.router.add_post("/", receive)
    async with Server(app) as server:
        page.webhook_url, page.redelivery_pause = str(server.make_url("/")), 0.01
        yield events


async def send(page, to=ANA, *, token=None, page_id=None, **changes):
    settings = page.settings
    body = {"recipient": {"id": to}, "messaging_type": "RESPONSE", "message": {"text": "Hello"}} | changes
    async with page.sim.client.post(
        f"{settings['base_url']}/{page_id or settings['page_id']}/messages",
        params={"access_token": token or settings["access_token"]},
        json={key: value for key, value in body.items() if value is not None},
    ) as response:
        return await response.json()


def codes(reply):
    return reply["error"]["code"], reply["error"].get("error_subcode")


async def test_a_send_is_recorded_and_echoed_until_it_is_taken(page, webhooks):
    waiting = asyncio.create_task(page.wait_for(ANA, 1))
    await send(page, message=None, messaging_type=None, sender_action="typing_on")
    reply = await send(page, message={"text": "a" * 1999, "metadata": "7", "quick_replies": [YES] * 13})
    (sent,) = await waiting
    assert (sent.id, sent.key, sent.choices[0]) == (reply["message_id"], "7", ("Yes", "yes"))
    assert page.sent == page.sent_to(ANA) == [sent]
    assert page.actions == [(ANA, "typing_on")]
    echo = await webhooks.get()
    assert echo["recipient"] == {"id": ANA}
    assert echo["message"] == {
        "mid": sent.id,
        "is_echo": True,
        "app_id": page.app_id,
        "text": sent.text,
        "metadata": "7",
    }
    with pytest.raises(TimeoutError, match="1 of 2 messages"):
        await page.wait_for(ANA, 2, timeout=0.01)


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"token": "wrong"}, 190, "access token"),
        ({"page_id": "9"}, 100, "does not exist"),
        ({"to": "stranger"}, 100, "No matching user"),
        ({"recipient": None}, 100, "recipient"),
        ({"messaging_type": None}, 100, "messaging_type"),
        ({"messaging_type": "MESSAGE_TAG", "tag": "ACCOUNT_UPDATE"}, 100, "tag"),
        ({"sender_action": "typing_on"}, 100, "same time"),
        ({"sender_action": "wave", "message": None}, 100, "sender_action"),
        ({"message": {"text": " "}}, 100, "empty"),
        ({"message": {"text": "🌀" * 1000}}, 100, "message[text]"),
        ({"message": {"text": "a", "metadata": "a" * 1000}}, 100, "metadata"),
        ({"message": {"text": "a", "quick_replies": [YES] * 14}}, 100, "13"),
        ({"message": {"text": "a", "quick_replies": [YES | {"title": "a" * 21}]}}, 100, "title"),
    ],
)
async def test_refusals(page, changes, code, words):
    error = (await send(page, **changes))["error"]
    assert error["code"] == code and words in error["message"]
    assert not page.sent


async def test_the_window_follows_the_clock_and_only_the_customer_opens_it(sim, page):
    later = sim.now() + 24 * 3600 + 1
    sim.now = lambda: later
    page.staff_reply(ANA, "Still there?")
    assert codes(await send(page)) == (10, 2018278)
    assert "message_id" in await send(page, messaging_type="MESSAGE_TAG", tag="HUMAN_AGENT")
    page.postback(ANA, "Start", "START")
    page.text(ANA, "A late delivery", at=0)
    assert "message_id" in await send(page)


async def test_events_are_posted(page, webhooks):
    events = [page.tap(ANA, "Sí", "yes"), page.pin(ANA, 1.5, 2.5), page.sticker(ANA)]
    assert await page.post(b"{broken") == 503
    assert await page.post(*events) == 200
    assert [await webhooks.get() for _ in events] == events
    assert len({event["message"]["mid"] for event in events}) == 3
    assert await page.post(page.body(events[0]).replace(b'"2001"', b"2002")) == 200
    assert "message_id" in await send(page, "2002")


async def test_files(sim, page):
    url = page.photo(ANA, b"picture")["message"]["attachments"][0]["payload"]["url"]
    async with sim.client.get(page.redirect(url)) as response:
        assert (await response.read(), response.content_type) == (b"picture", "image/jpeg")
    assert len(page.downloads) == 2 and url.endswith(page.downloads[1])
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(sim.client.get(page.host(b"", delay=60)), 0.05)


async def test_errors_are_queued(page):
    page.text("2002", "Hi")
    page.faults.add(Fail(400, 551, subcode=1545041), times=None, to="2002")
    page.faults.add(Fail(503), times=2)
    assert [codes(await send(page)) for _ in range(2)] == [(2, None)] * 2
    assert "message_id" in await send(page)
    assert [codes(await send(page, "2002")) for _ in range(2)] == [(551, 1545041)] * 2
    page.faults.clear()
    assert "message_id" in await send(page, "2002")


@pytest.mark.parametrize(
    ("fault", "delivered"), [(Hang(), 0), (Drop(), 0), (AcceptThenHang(), 1), (AcceptThenDrop(), 1)]
)
async def test_sends_whose_outcome_the_caller_never_learns(page, fault, delivered):
    page.faults.add(fault)
    with pytest.raises((TimeoutError, aiohttp.ServerDisconnectedError)):
        await asyncio.wait_for(send(page), 0.3)
    assert len(await page.wait_for(ANA, delivered)) == delivered


async def test_alerts_come_through_apprise(sim):
    notifier = apprise.Apprise(sim.alerts.url)
    sim.alerts.faults.add(Fail(500))
    assert not await notifier.async_notify(title="Lost", body="Lost")
    assert await notifier.async_notify(title="Urgent", body="Gas leak")
    assert await sim.alerts.wait_for(1) == [("Urgent", "Gas leak")]


async def test_a_service_can_be_added_while_running(sim):
    class Greeter(Service):
        prefix = "greeter"

        def routes(self):
            return {r"GET /hello/(\w+)": self.hello}

        async def hello(self, request, name):
            return await self.attempt(request, lambda: {"hello": name})

    greeter = sim.service(Greeter)
    assert sim.service(Greeter) is greeter
    async with sim.client.get(f"{greeter.url}/hello/Ana") as response:
        assert await response.json() == {"hello": "Ana"}
