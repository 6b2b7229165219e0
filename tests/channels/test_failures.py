"""Whether a channel tells a failure that may pass from one that is final."""

import pytest

from frontdesk.channels import DownloadError, SendError
from frontdesk.testing.simulator import Fail
from frontdesk.testing.simulator.provider import Files
from tests.whatsapp.shop import shop

TYPES = ["messenger", "whatsapp", "kapso", "telegram"]


async def may_pass(rig, source):
    with pytest.raises((DownloadError, SendError)) as raised:
        await rig.line(rig.customer().provider).channel.download(source)
    return raised.value.retryable


@pytest.mark.parametrize("type", TYPES)
async def test_a_revoked_token_is_a_fault_for_sends_and_polls(open_rig, type):
    rig = await open_rig(shop, channel=type)
    provider = rig.customer().provider
    channel = rig.line(provider).channel
    cursor = (await channel.poll(None)).cursor if type == "kapso" else None
    setattr(provider, provider.credential, "another")

    calls = [channel.send("200", {"message": {"text": "Hi"}}, "key")]
    calls += [channel.poll(cursor)] if type in ("kapso", "telegram") else []
    for call in calls:
        with pytest.raises(SendError) as raised:
            await call
        assert raised.value.kind == "fault"
    rig.sim.rejections.clear()


@pytest.mark.parametrize("type", ["whatsapp", "kapso", "telegram"])
async def test_a_file_is_lost_only_when_the_provider_no_longer_knows_its_id(open_rig, type):
    rig = await open_rig(shop, channel=type)
    provider = rig.customer().provider

    assert not await may_pass(rig, "7001")
    setattr(provider, provider.credential, "another")
    assert await may_pass(rig, "7001")
    rig.sim.rejections.clear()


async def test_an_address_that_can_be_asked_for_again_is_never_the_end(open_rig):
    rig = await open_rig(shop, channel="whatsapp")
    rig.sim.whatsapp.expired_addresses = 2

    assert await may_pass(rig, rig.sim.whatsapp.file(b"%PDF", "application/pdf")["id"])


async def test_telegram_says_whether_a_file_may_come_later(open_rig):
    rig = await open_rig(shop, channel="telegram")
    for words, retryable in (
        ("wrong file_id or the file is temporarily unavailable", True),
        ("too big", False),
    ):
        rig.sim.telegram.faults.add(Fail(400, message=f"Bad Request: {words}"), to="getFile")
        assert await may_pass(rig, "file-0") == retryable


async def test_a_link_that_came_in_the_webhook_is_judged_by_its_status(open_rig):
    rig = await open_rig(shop)
    expected = {403: False, 404: False, 410: False, 408: True, 429: True, 500: True, 503: True}

    host = rig.sim.service(Files).host
    assert {status: await may_pass(rig, host(b"", status=status)) for status in expected} == expected
