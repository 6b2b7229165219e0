import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from frontdesk import Assistant, Choice, ConfigError
from frontdesk.channels import http
from frontdesk.channels.messenger.webhook import read_webhook
from frontdesk.channels.meta import MEDIA_DOMAINS
from frontdesk.store import conversations, media
from frontdesk.testing.simulator import Simulator
from tests.fixtures import photo

seen = []
watcher = Assistant(instructions="")


@watcher.before_turn
async def note(turn):
    seen.append(turn.inputs)
    turn.say("Seen.")
    turn.offer(Choice(label, label) for label in turn.text.split("|")[1:])


@pytest.fixture
async def rig(open_rig):
    seen.clear()
    return await open_rig(watcher)


async def test_the_handshake_needs_the_verify_token(rig):
    async with aiohttp.ClientSession() as client:
        for token, expected in ((rig.sim.messenger.verify_token, (200, True)), ("wrong", (403, False))):
            query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "1158201444"}
            async with client.get(f"{rig.url}/webhooks/page", params=query) as response:
                assert (response.status, await response.text() == "1158201444") == expected


async def test_a_webhook_address_may_end_in_a_slash_but_must_name_a_channel(rig):
    page = rig.sim.messenger
    for name, status in (("page/", 200), ("page/more", 404), ("web", 404), ("", 404)):
        page.webhook_url = f"{rig.url}/webhooks/{name}"
        assert await page.post(page.text("ana", "hello")) == status


async def test_a_check_notices_the_token_of_another_page(rig):
    rig.sim.messenger.page_id = "7"
    with pytest.raises(ConfigError, match=r"is for Simulated Shop \(7\), not for page_id"):
        await rig.desk.lines["page"].channel.check()


async def test_a_refused_body_stores_nothing(rig):
    page = rig.sim.messenger
    body, deep = page.body(page.text("ana", "hello")), b"[" * 100_000
    huge = body + b" " * (3 << 20)

    async def in_chunks():
        yield huge

    cases = [
        (body, {}, 401),
        (body + b" ", page.sign(body), 401),
        (body, {"X-Hub-Signature-256": "sha256=ñ"}, 401),
        (body[:-1], page.sign(body[:-1]), 400),
        (deep, page.sign(deep), 400),
        (in_chunks(), page.sign(huge), 413),
    ]
    async with aiohttp.ClientSession() as client:
        for data, headers, status in cases:
            async with client.post(f"{rig.url}/webhooks/page", data=data, headers=headers) as response:
                assert response.status == status
    assert await rig.desk.store.read(conversations.at_address, "ana") == []


async def test_buttons_that_do_not_fit_become_a_numbered_list(rig):
    ana = rig.customer("ana")
    await ana.say("|Tea|Coffee")
    await ana.say("|Tea|A label of twenty-five chars")

    fitting, degraded = ana.received
    assert (fitting.text, fitting.choices) == ("Seen.", [("Tea", "Tea"), ("Coffee", "Coffee")])
    assert degraded.text == "Seen.\n\n1. Tea\n2. A label of twenty-five chars"
    assert degraded.choices == [("1", "Tea"), ("2", "A label of twenty-five chars")]


async def test_a_slow_download_holds_up_neither_the_200_nor_for_long_the_turn(rig):
    page = rig.sim.messenger
    assert await page.post(page.photo("ana", page.host(photo(), "image/jpeg", delay=2))) == 200
    assert seen == []

    rig.clock.advance(10)
    await page.wait_for("ana")
    await rig.settle()
    assert media.path(rig.desk.store.data_dir, seen[0][0].attachments[0].media_id).exists()


async def test_a_photo_that_is_lost_after_its_turn_is_asked_for_again(rig):
    ana = rig.customer("ana")
    await ana.send(ana.provider.photo("ana", ana.provider.host(b"", status=503)))
    await rig.wait(2 * 3600)
    assert [sent.text for sent in ana.received] == ["Seen."]

    await ana.say("hello?")  # This keeps the window open.
    rig.clock.advance(rig.desk.lines["page"].channel.keeps_files_seconds - 3600)
    await rig.settle()
    assert [title for title, _ in rig.sim.alerts.received] == ["Assistant: A customer's file was lost"]
    assert ana.received[-1].text == "I couldn't open that photo. Could you send it again?"


async def test_a_download_that_fails_after_downtime_is_tried_again(rig):
    ana = rig.customer("ana")
    url = ana.provider.host(b"", status=503)
    await ana.send(ana.provider.photo("ana", url))
    await rig.stop()
    rig.clock.advance(2 * 3600)
    await rig.start()
    await rig.settle()
    assert (await rig.transcript("ana"))[0].attachments[0].media_id
    assert rig.sim.alerts.received == []


async def test_files_that_are_elsewhere_too_large_or_broken_are_not_kept(rig, monkeypatch):
    monkeypatch.setattr(http, "MAX_FILE_BYTES", 10_000)
    ana, page = rig.customer("ana"), rig.sim.messenger
    async with Simulator() as stranger:
        elsewhere = stranger.messenger.host(photo(), "image/jpeg")
        urls = [
            elsewhere,
            page.redirect(elsewhere),
            page.host(photo() + bytes(10_000)),
            page.host(b"<html>"),
            "http://[",
        ]
        await ana.send(*(page.photo("ana", url) for url in urls))
        assert stranger.messenger.downloads == []

    assert [message.describe() for message in seen[0]] == ["[image that could not be opened]"] * 5


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        ("https://scontent.xx.fbcdn.net/a.jpg", True),
        ("http://scontent.xx.fbcdn.net/a.jpg", False),
        ("https://notfbcdn.net/a.jpg", False),
        ("https://fbcdn.net.example.org/a.jpg", False),
        ("https://fbcdn.net@example.org/a.jpg", False),
    ],
)
def test_which_hosts_are_metas(url, trusted):
    assert http.hosted_by(URL(url), URL("https://graph.facebook.com/v26.0"), MEDIA_DOMAINS) is trusted


KEYS = [
    "message",
    "mid",
    "text",
    "attachments",
    "type",
    "payload",
    "url",
    "is_echo",
    "postback",
    "read",
    "referral",
]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=10,
)


@given(st.dictionaries(st.sampled_from(KEYS), JUNK, max_size=3))
def test_whatever_comes_before_it_a_good_message_is_read(junk):
    envelope = {"sender": {"id": 2}, "recipient": {"id": 1}, "timestamp": 1}
    items = [{**envelope, **junk}, junk, {**envelope, "message": {"mid": "good", "text": "hi"}}]
    *_, last = read_webhook({"object": "page", "entry": [junk, {"id": 1, "messaging": items}]}, "1")
    assert last.id == "good"
