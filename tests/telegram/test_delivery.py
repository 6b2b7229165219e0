"""How updates reach us: by a webhook that registers itself, or by polling."""

import itertools
from contextlib import AsyncExitStack
from datetime import timedelta

import pytest
from structlog.testing import capture_logs

from frontdesk import ConfigError
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound import arrivals, polling
from frontdesk.store.database import StoreError
from frontdesk.testing.simulator import Fail
from tests.whatsapp.shop import shop


@pytest.fixture
def open_polling(open_rig, monkeypatch):
    monkeypatch.setattr(polling, "backoff", lambda *_, **__: 0.01)
    return lambda **options: open_rig(
        shop, channel="telegram", channels=lambda sim: {"telegram": sim.telegram.polled()}, **options
    )


async def test_the_webhook_registers_itself_once_telegram_answers(open_rig, monkeypatch):
    monkeypatch.setattr(polling, "backoff", lambda *_, **__: 0.01)

    def with_an_outage(sim):
        sim.telegram.faults.add(Fail(502), to="setWebhook")
        return {}

    site = {"site_url": "https://desk.example.org"}
    rig = await open_rig(shop, channel="telegram", channels=with_an_outage, site=site)
    bot, channel = rig.sim.telegram, rig.desk.lines["telegram"].channel
    await bot.until(lambda: bot.webhook["url"], 10, lambda: "no webhook was set")

    assert bot.webhook["secret_token"] == bot.webhook_secret
    assert (await channel.check()).endswith("delivering to https://desk.example.org/webhooks/telegram")
    bot.webhook |= {"pending_update_count": 2, "last_error_message": "Connection refused"}
    with pytest.raises(ConfigError, match="Connection refused"):
        await channel.check()


async def test_a_secret_that_telegram_would_refuse_stops_the_start(open_rig):
    with pytest.raises(ConfigError, match="webhook_secret: Telegram takes"):
        await open_rig(
            shop, channel="telegram", channels=lambda sim: {"telegram": {"webhook_secret": "a+b="}}
        )


async def test_polling_answers_taps_passes_a_broken_update_and_takes_no_webhook(open_polling):
    rig = await open_polling()
    bot, ana = rig.sim.telegram, rig.customer()

    await ana.send(bot.update(message={"chat": None}), bot.text(ana.id, "offer Which?|Tea"))
    assert await ana.tap("Tea") == "Heard: Tea"
    assert len(bot.called("answerCallbackQuery")) == 1
    assert [call["timeout"] for call in bot.called("getUpdates")[:2]] == [0, 10]
    assert await bot.deliver(bot.body(bot.text(ana.id, "hi"))) == 401


async def test_an_update_is_confirmed_only_once_it_is_stored(open_polling, monkeypatch):
    rig = await open_polling()
    bot, accept, kept = rig.sim.telegram, arrivals.accept, []

    def full_twice(*arguments):
        kept.append(len(bot.pending))
        if len(kept) <= 2:
            raise StoreError("The disk is full")
        accept(*arguments)

    monkeypatch.setattr(arrivals, "accept", full_twice)

    assert await rig.customer().say("hi") == "Heard: hi"
    assert kept == [1, 1, 1]


async def test_what_came_during_downtime_is_answered_though_telegram_has_renumbered(open_polling):
    rig = await open_polling()
    bot, ana = rig.sim.telegram, rig.customer()
    await ana.say("before")
    await rig.stop()

    rig.clock.advance(timedelta(days=8).total_seconds())
    bot.update_ids = itertools.count(7)
    bot.queue(bot.text(ana.id, "during"))
    await rig.start()
    await rig.settle()

    assert [each.text for each in ana.received] == ["Heard: before", "Heard: during"]


async def test_a_webhook_left_set_is_named_and_left_alone(open_polling):
    rig = await open_polling()
    bot = rig.sim.telegram
    await rig.stop()
    bot.webhook = {"url": "https://live.example.org/webhooks/bot"}
    with capture_logs() as logs:
        await rig.start()

    assert "deleteWebhook" in next(each["reason"] for each in logs if each["event"] == "poll_failed")
    with pytest.raises(ConfigError, match="deleteWebhook"):
        await rig.desk.lines["telegram"].channel.check()
    bot.webhook = {"url": ""}
    assert await rig.customer().say("hi") == "Heard: hi"
    rig.sim.rejections.clear()


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
async def test_one_process_polls_and_another_takes_over(open_polling, database_url, monkeypatch):
    monkeypatch.setattr(polling, "_STANDBY_SECONDS", 0.05)
    rig = await open_polling(database_url=database_url)
    bot = rig.sim.telegram
    await rig.stop()
    first, second = Desk(rig.desk.config, role="server"), Desk(rig.desk.config, role="server")

    async with AsyncExitStack() as holder, AsyncExitStack() as standby:
        for desk, running in ((first, holder), (second, standby)):
            await running.enter_async_context(desk)
            await desk.pollers["telegram"].caught_up.wait()
        bot.queue(bot.text("200", "one"))
        await bot.wait_for("200", 1, timeout=30)
        assert [call["timeout"] for call in bot.called("getUpdates")].count(
            0
        ) == 2  # The rig's, and the holder's.

        await holder.aclose()
        bot.queue(bot.text("200", "two"))
        assert [each.text for each in await bot.wait_for("200", 2, timeout=20)] == [
            "Heard: one",
            "Heard: two",
        ]
