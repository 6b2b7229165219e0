from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontdesk import ConfigError, FrontdeskError
from frontdesk.channels import Pacer, Rate
from frontdesk.engine import staff
from frontdesk.testing.simulator import Fail
from tests.whatsapp.shop import ADVICE, BUDI, SITI, on_both, shop

NOON = datetime(2027, 3, 1, 12, 0, 5, tzinfo=UTC).timestamp()


async def last(rig, address=BUDI):
    return (await rig.transcript(address))[-1]


@pytest.fixture
async def with_templates(open_rig, channel):
    def tables(sim):
        approve = sim.providers[channel].approve
        templates = [
            approve("still_there", "id", "Masih di sana?", follow_up=True),
            approve("still_there", "en_US", "A note from *us*: {{message}} Reply to go on.", follow_up=True),
            approve("ready", "en_US", "Order {{2}} is ready, {{1}}."),
        ]
        return {channel: {"templates": templates}}

    return await open_rig(shop, channel=channel, channels=tables, start=NOON)


@on_both
async def test_statuses_only_move_forward(rig):
    budi = rig.customer(BUDI)
    budi.provider.statuses = ()
    await budi.say("hi")

    seen = []
    for status in ("sent", "read", "delivered", "sent", "failed", "made_up"):
        assert await budi.send(budi.provider.status(budi.received[0], status)) == ""
        seen.append((await last(rig)).status)
    assert seen == ["sent"] + ["read"] * 5


@on_both
async def test_errors_are_classed_by_their_code(rig):
    budi = rig.customer(BUDI)
    for fault, status in (
        (Fail(400, 130429), "delivered"),
        (Fail(500, 131000), "delivered"),
        (Fail(409 if budi.provider is rig.sim.kapso else 503), "delivered"),
        (Fail(429, retry_after=20), "delivered"),
        (Fail(400, 133004), "delivered"),
        (Fail(400, 131026), "failed"),
        (Fail(500, 131047), "failed"),
    ):
        budi.provider.faults.add(fault)
        assert await budi.say("hi") == ""
        await rig.wait(21)
        assert (await last(rig)).status == status


async def test_the_pair_limit_is_waited_out_in_powers_of_four(rig):
    budi = rig.customer(BUDI)
    budi.provider.faults.add(Fail(400, 131056), times=3)
    await budi.say("hi")

    await rig.wait(15)
    assert budi.received == []
    await rig.wait(7)
    assert len(budi.received) == 1


@on_both
async def test_a_failure_that_comes_as_a_status_is_classed_too(rig):
    budi, number = rig.customer(BUDI), rig.customer().provider
    number.statuses = ()

    async def fail(code):
        await budi.send(event := number.status(budi.received[-1], "failed", code))
        await rig.wait(2)
        return event

    await budi.say("one")
    throttled = await fail(130429)
    await budi.send(throttled)
    await rig.wait(10)
    assert ([each.text for each in budi.received], (await last(rig)).status) == (["Heard: one"] * 2, "sent")

    await budi.say("two")
    await fail(131047)
    assert ((await last(rig)).status, (await last(rig)).error) == ("failed", "The 24-hour window has closed")

    await budi.say("three")
    await fail(131042)
    assert "payment" in (await last(rig)).error
    assert rig.sim.alerts.received[-1].title.endswith("cannot send")
    await rig.wait(60)
    assert [each.text for each in budi.received[-2:]] == ["Heard: three"] * 2


async def test_the_window_is_checked_again_when_sending(rig):
    budi = rig.customer(BUDI)
    budi.provider.faults.add(Fail(429, retry_after=120))

    await budi.send(budi.provider.text(BUDI, "late", at=rig.clock.now() - 24 * 3600 + 60))
    await rig.wait(180)

    assert (budi.received, (await last(rig)).status) == ([], "failed")


@on_both
async def test_at_hour_25_staff_can_send_only_a_template(with_templates, channel):
    rig = with_templates
    budi, line, write = rig.customer(BUDI), rig.desk.lines[channel], rig.desk.store.write
    await budi.say("hi")
    await rig.wait(timedelta(hours=25))
    id, ready = (await rig.conversation(BUDI)).id, line.channel.templates[2]

    with pytest.raises(FrontdeskError, match="window has closed: send a template"):
        await write(staff.reply, line, id, "Hello?", "rina")
    with pytest.raises(FrontdeskError, match="needs a value for 2"):
        await write(staff.send_template, line, id, ready, {"1": "Budi"}, "rina")
    assert (await rig.conversation(BUDI)).status == "bot"
    await write(staff.send_template, line, id, ready, {"2": "A_7\n\tB", "1": "Budi"}, "rina")
    await rig.settle()

    sent, stored = budi.received[-1], await last(rig)
    assert (sent.form, sent.text) == ("template", "Order A_7 B is ready, Budi.")
    assert (stored.role, stored.text, stored.status) == ("staff", sent.text, "delivered")

    await budi.say("STOP")
    await rig.wait(timedelta(hours=25))
    with pytest.raises(FrontdeskError, match="asked not to be contacted"):
        await write(staff.send_template, line, id, ready, {"1": "Budi", "2": "8"}, "rina")


async def test_a_follow_up_outside_the_window_is_the_template_in_their_language(with_templates):
    rig = with_templates
    budi, siti, early = rig.customer(BUDI), rig.customer(SITI), rig.customer("6281200000003")
    await siti.say("selamat siang, saya mau tanya apakah ini bisa untuk toko saya")
    for customer, hours in ((budi, 26), (siti, 26), (early, 23)):
        await customer.say(f"follow {hours}")

    await rig.wait(timedelta(hours=27))

    assert [(each.received[-1].form, each.received[-1].text) for each in (budi, siti, early)] == [
        ("template", "A note from *us*: It has been 26 hours. Reply to go on."),
        ("template", "Masih di sana?"),
        ("button", "It has been\n23 hours."),
    ]
    assert ((await last(rig, SITI)).text, (await last(rig, SITI)).choices) == ("Masih di sana?", ())


async def test_a_follow_up_that_whatsapp_finds_too_late_becomes_the_template(with_templates):
    budi = with_templates.customer(BUDI)
    budi.provider.statuses = ()
    await budi.say("follow 23.9")
    await with_templates.wait(timedelta(hours=23.95))

    await budi.send(budi.provider.status(budi.received[-1], "failed", 131047))
    await budi.send(budi.provider.status(budi.received[-1], "failed", 131047))

    assert [each.form for each in budi.received] == ["text", "button", "template"]
    assert (await last(with_templates)).status == "failed"


async def test_with_no_template_a_late_follow_up_is_shown_as_failed(open_rig):
    rig = await open_rig(shop, channel="whatsapp", start=NOON)
    await rig.customer(BUDI).say("follow 26")

    await rig.wait(timedelta(hours=27))

    assert (len(rig.sim.whatsapp.sent), (await last(rig)).status) == (1, "failed")


async def test_a_follow_up_template_with_a_blank_that_nothing_fills_stops_the_start(open_rig):
    template = {"name": "hello", "language": "id", "text": "Halo {{1}}", "follow_up": True}

    with pytest.raises(ConfigError, match=r"templates\.0: the only blank"):
        await open_rig(shop, channel="kapso", channels=lambda sim: {"kapso": {"templates": [template]}})


async def test_one_customers_limit_holds_up_neither_another_nor_a_safety_text(open_rig):
    rig = await open_rig(shop, channel="whatsapp", site={"limits": {"enabled": False}})
    budi = rig.customer(BUDI)

    await budi.say(f"say {('x' * 4000 + ' ') * 50}")
    assert 40 <= len(budi.received) < 50
    assert await rig.customer(SITI).say("hi") == "Heard: hi"
    assert ADVICE in await budi.say("it is on fire")
    await rig.wait(90)
    assert len(budi.received) == 52


async def test_a_crowd_is_answered_within_the_numbers_limit_with_safety_first(open_rig):
    rig = await open_rig(
        shop, channel="whatsapp", channels=lambda sim: {"whatsapp": {"messages_per_second": 4}}
    )
    number = rig.sim.whatsapp
    number.messages_per_second = 6

    await rig.customer(BUDI).send(*(number.text(f"62{index}", "hi") for index in range(20)))
    await rig.customer(SITI).say("on fire")
    await rig.wait(10)

    assert len(number.sent) == 22
    assert [each.text for each in number.sent].index(ADVICE) < 20


async def test_kapsos_allowance_is_learnt_and_its_last_calls_are_kept_for_safety_texts(open_rig):
    rig = await open_rig(shop, channel="kapso", start=NOON, quiet_seconds=0.6)
    kapso = rig.sim.kapso
    kapso.requests_per_minute, kapso.statuses = 20, ()

    for index in range(16):
        await rig.customer(f"62{index}").say("hi")
    assert (len(kapso.read), len(kapso.sent)) == (5, 14)
    assert await rig.customer(SITI).say("on fire") == ADVICE
    await rig.wait(60)
    assert len(kapso.sent) == 18


def test_places_that_come_due_together_after_a_stall_are_spread_out_again():
    pacer = Pacer(overall=Rate(0.1, 2))
    waiting = [address for address in map(str, range(50)) if pacer.admit(address, 1000, is_safety_text=False)]

    let_through = [address for address in waiting if not pacer.admit(address, 1010, is_safety_text=False)]

    assert (len(waiting), len(let_through)) == (48, 4)


@given(st.lists(st.tuples(st.floats(0, 0.3), st.sampled_from("abcdefgh")), max_size=80))
def test_the_pacer_keeps_both_rates_and_lets_everything_through(arrivals):
    pacer, now, asking, sent = Pacer(overall=Rate(0.25, 2), per_customer=Rate(6, 3)), 1000.0, {}, []
    queues = {}
    for gap, address in arrivals:
        now += gap
        queues.setdefault(address, []).append(now)
        asking.setdefault(address, now)
    while asking:
        address = min(asking, key=asking.get)
        at = asking.pop(address)
        if later := pacer.admit(address, at, is_safety_text=False):
            asking[address] = later
            continue
        sent.append((at, address))
        queues[address].pop(0)
        if queues[address]:
            asking[address] = max(at, queues[address][0])

    assert len(sent) == len(arrivals)
    for at, address in sent:
        assert sum(at <= other < at + 0.99 for other, _ in sent) <= 5
        assert sum(at <= other < at + 5.9 and whom == address for other, whom in sent) <= 3
