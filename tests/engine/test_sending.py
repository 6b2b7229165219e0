"""Replies leave in order, and the store says truly what became of each."""

import asyncio
from datetime import timedelta
from typing import Annotated

import pytest

from frontdesk import Ask, Assistant, Form
from frontdesk.channels import SendError
from frontdesk.engine import desk, staff
from frontdesk.testing.script import Say, Script
from frontdesk.testing.simulator import AcceptThenDrop, Drop, Fail
from tests.engine import rosa
from tests.fixtures import OPENAI, typed_by_staff


class Visit(Form):
    name: Annotated[str | None, Ask(required=True)] = None
    address: Annotated[str | None, Ask(required=True)] = None


async def statuses(rig):
    return [message.status for message in await rig.transcript("ana") if message.role != "customer"]


def texts(customer):
    return [sent.text for sent in customer.received]


async def test_a_throttled_reply_keeps_its_place(rig, ana):
    ana.provider.faults.add(Fail(400, 613, retry_after=10), to="ana")
    await ana.say("one")
    await ana.say("two")
    assert await rig.customer("ben").say("three") == "You said three"
    assert texts(ana) == []

    await rig.wait(11)
    assert texts(ana) == ["You said one", "You said two"]


async def test_a_long_reply_leaves_in_parts_with_none_repeated(rig, ana):
    paragraphs = [f"Part {number}. " + "word " * 300 + "end." for number in range(3)]
    rig.sim.model.script = Script(Say("\n\n".join(paragraphs)))
    ana.provider.on_send = lambda sent: len(ana.received) == 1 and ana.provider.faults.add(Fail(500, 2))
    await ana.say("go on")
    await rig.wait(5)

    assert texts(ana) == paragraphs
    assert await statuses(rig) == ["sent"]


async def test_an_echo_settles_a_send_in_doubt(rig, ana):
    ana.provider.faults.add(AcceptThenDrop())
    await ana.say("one")
    await ana.say("two")
    await ana.provider.wait_for("ana", 2)
    await rig.wait(120)

    assert texts(ana) == ["You said one", "You said two"]
    assert await statuses(rig) == ["sent", "sent"]


async def test_a_send_in_doubt_is_tried_three_times_and_then_staff_are_told(rig, ana):
    ana.provider.echoes = False
    ana.provider.faults.add(AcceptThenDrop(), times=None)
    await ana.say("one")
    await rig.stop()
    rig.clock.advance(600)
    await rig.start()
    await rig.wait(20)  # A receipt that came while we were down may still be on its way.
    assert (texts(ana), await statuses(rig)) == (["You said one"], ["unknown"])

    await rig.wait(600)
    assert (texts(ana), await statuses(rig)) == (["You said one"] * 3, ["unconfirmed"])
    assert "Rosa: A reply may not have arrived" in [title for title, _ in rig.sim.alerts.received]


@pytest.mark.parametrize("second_try", [Fail(400), Fail(429, retry_after=60)], ids=["refused", "taken over"])
async def test_a_send_that_may_have_arrived_is_never_shown_as_unsent(rig, ana, second_try):
    ana.provider.echoes = False
    ana.provider.faults.add(AcceptThenDrop())
    ana.provider.faults.add(second_try)
    await ana.say("one")
    await rig.wait(31)
    await ana.provider.post(typed_by_staff(ana, "Sam here"))

    assert (texts(ana), await statuses(rig)) == (["You said one"], ["unconfirmed", "sent"])


@pytest.mark.parametrize(("channel", "within"), [("messenger", 12), ("whatsapp", 15), ("telegram", 2)])
async def test_a_send_in_doubt_is_sent_again_in_its_place(open_rig, channel, within):
    rig = await open_rig(rosa.assistant, model=OPENAI, channel=channel)
    rig.sim.model.script = Script(then=rosa.echo)
    ana = rig.customer("5000000001")
    ana.provider.faults.add(Drop(), to=ana.id)
    await ana.say("one")
    await ana.say("two")
    await rig.wait(within)
    assert (texts(ana), rig.sim.alerts.received) == (["You said one", "You said two"], [])


async def test_the_last_try_is_kept_until_the_provider_answers_again(rig, ana):
    ana.provider.outage = Fail(502)
    await ana.say("one")
    await rig.wait(timedelta(hours=2))
    ana.provider.outage = None
    await rig.wait(timedelta(minutes=6))
    assert texts(ana) == ["You said one"]


async def test_a_server_that_keeps_restarting_does_not_spend_the_last_try(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI, channel="telegram")
    rig.sim.model.script = Script(then=rosa.echo)
    ana = rig.customer("5000000001")
    ana.provider.faults.add(Drop(), times=2, to=ana.id)
    await ana.say("one")
    await rig.wait(2)
    for _ in range(3):
        await rig.restart()
        await rig.wait(10)
    assert texts(ana) == []

    await rig.wait(21)
    assert texts(ana) == ["You said one"]


async def test_a_reply_under_way_through_a_takeover_is_not_sent_again_after_it(rig, ana, monkeypatch):
    channel, gate = rig.desk.lines["page"].channel, rosa.Gate(None)

    async def time_out_once(*_):
        monkeypatch.undo()
        await gate(None)
        raise SendError("unknown", "No answer")

    async def take_over_and_hand_back():
        id = (await rig.conversation("ana")).id
        await rig.desk.store.write(staff.take_over, id)
        await rig.desk.store.write(staff.hand_back, id)

    monkeypatch.setattr(channel, "send", time_out_once)
    await ana.provider.post(ana.provider.text("ana", "one"))
    await gate.during(take_over_and_hand_back())
    await rig.wait(120)
    assert (texts(ana), await statuses(rig)) == ([], ["unconfirmed"])


@pytest.mark.parametrize("channel", ["messenger", "telegram"])
async def test_advice_in_doubt_is_sent_again_within_seconds(open_rig, channel):
    rig = await open_rig(rosa.assistant, channel=channel)
    ana = rig.customer("5000000001")
    ana.provider.faults.add(Drop(), to=ana.id)
    await ana.say("it is on fire")
    await rig.wait(2)
    assert texts(ana)[0] == "Get out."


async def test_advice_waits_neither_for_a_hanging_reply_nor_for_earlier_advice(rig, ana, monkeypatch):
    channel, gate = rig.desk.lines["page"].channel, rosa.Gate(None)
    send = channel.send

    async def hang_once(*arguments):
        monkeypatch.undo()
        await gate(None)
        return await send(*arguments)

    monkeypatch.setattr(channel, "send", hang_once)
    await ana.provider.post(ana.provider.text("ana", "one"))
    await gate.during(ana.provider.post(ana.provider.text("ana", "on fire")), ana.provider.wait_for("ana"))
    await rig.settle()
    assert texts(ana)[:2] == ["Get out.", "You said one"]

    ana.provider.faults.add(Fail(400, 613, retry_after=600))
    assert await ana.say("still on fire") == ""
    assert await ana.say("really on fire") == "Get out."


@pytest.mark.parametrize("pause", [0, 5], ids=["at once", "before it is sent again"])
async def test_a_yes_to_a_question_that_never_arrived_gets_the_question_again(rig, ana, pause):
    await rosa.booked(rig, ana)
    rig.sim.model.script = Script(rosa.on_booking("cancel"), then=rosa.echo)
    ana.provider.faults.add(Drop())
    await ana.say("hmm, about my table")
    await rig.wait(pause)
    await ana.say("ok")
    await rig.wait(60)
    assert len(await rig.records(rosa.Booking)) == 1
    assert texts(ana)[-1].startswith("Cancel Ana's table")
    await ana.say("ok")
    assert await rig.records(rosa.Booking) == []


async def test_words_are_no_answer_to_a_forms_question_that_never_arrived(open_rig):
    rig = await open_rig(Assistant(instructions="", form=Visit))
    ana = rig.customer("ana")
    await ana.say("hi")
    await ana.tap("Get started")
    ana.provider.faults.add(Drop())
    await ana.say("Ana Ruiz")
    await ana.say("Ana Ruiz")
    await rig.wait(60)
    assert [(each.name, each.address) for each in await rig.records(Visit)] == [("Ana Ruiz", None)]
    assert "Address?" in texts(ana)[-1]


async def test_a_stop_waits_for_the_sends_under_way_and_starts_no_more(rig, ana, monkeypatch):
    monkeypatch.setattr(desk, "DRAIN_SECONDS", 0)
    channel, gate = rig.desk.lines["page"].channel, rosa.Gate(None)
    send = channel.send

    async def slowly(*arguments):
        await gate(None)
        return await send(*arguments)

    monkeypatch.setattr(channel, "send", slowly)
    rig.sim.model.script = Script(Say("word " * 600))
    await ana.provider.post(ana.provider.text("ana", "go on"))
    await gate.reached.wait()
    stopping = asyncio.create_task(rig.stop())
    while not rig.desk.sends.stopping:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    gate.opened.set()
    await stopping
    assert len(texts(ana)) == 1

    await rig.start()
    await rig.settle()
    assert (len(texts(ana)), await statuses(rig)) == (2, ["sent"])


async def test_nobody_waits_when_the_clock_is_set_back(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI, quiet_seconds=1)
    rig.sim.model.script = Script(then=rosa.echo)
    ana, ben = rig.customer("ana"), rig.customer("ben")
    await ana.say("one")
    ana.provider.faults.add(Fail(400, 613, retry_after=5))
    await ana.say("two")
    await ana.provider.post(ana.provider.text("ana", "three"))
    rig.clock.advance(-3600)
    assert await ben.say("four") == "You said four"
    await rig.wait(10)
    assert texts(ana) == ["You said one", "You said two", "You said three"]


async def test_the_window_is_checked_when_sending_and_history_marks_what_never_went(rig, ana):
    ana.provider.faults.add(Fail(400, 613, retry_after=120))
    await ana.send(
        ana.provider.text("ana", "one", at=rig.clock.now() - timedelta(hours=23, minutes=59).total_seconds())
    )
    await rig.wait(180)

    assert texts(ana) == []
    assert (await rig.transcript("ana"))[-1].error == "The 24-hour window has closed"
    await ana.say("two")
    assert ("assistant", "[never delivered] You said one") in rig.sim.model.requests[-1].messages


async def test_a_refused_send_fails_without_holding_the_next_and_staff_can_retry_it(rig, ana):
    ana.provider.faults.add(Fail(400, 551))
    await ana.say("one")
    await ana.say("two")
    assert await statuses(rig) == ["failed", "sent"]

    failed = (await rig.transcript("ana"))[1]
    await rig.desk.store.write(staff.retry, (await rig.conversation("ana")).id, failed.id)
    await rig.settle()
    assert texts(ana) == ["You said two", "You said one"]


async def test_receipts_only_move_forward(rig, ana):
    await ana.say("one")
    now = int(rig.clock.now() * 1000) + 1
    envelope = {"sender": {"id": "ana"}, "recipient": {"id": ana.provider.page_id}, "timestamp": now}
    await ana.send({**envelope, "read": {"watermark": now}}, {**envelope, "delivery": {"watermark": now}})
    await ana.say("two")

    assert await statuses(rig) == ["read", "sent"]
