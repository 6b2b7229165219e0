"""Replies leave in order, and the store says truly what became of each."""

from datetime import timedelta

import pytest

from frontdesk.engine import staff
from frontdesk.store import facts
from frontdesk.testing.script import Say, Script
from frontdesk.testing.simulator import AcceptThenDrop, Drop, Fail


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


async def test_a_send_in_doubt_is_tried_once_more_after_thirty_seconds_of_uptime(rig, ana):
    ana.provider.echoes = False
    ana.provider.faults.add(AcceptThenDrop(), times=None)
    await ana.say("one")
    await rig.stop()
    rig.clock.advance(600)
    await rig.start()
    await rig.wait(20)
    assert (texts(ana), await statuses(rig)) == (["You said one"], ["unknown"])

    await rig.wait(600)
    assert (texts(ana), await statuses(rig)) == (["You said one"] * 2, ["unconfirmed"])


@pytest.mark.parametrize("second_try", [Fail(400), Fail(429, retry_after=60)], ids=["refused", "taken over"])
async def test_a_send_that_may_have_arrived_is_never_shown_as_unsent(rig, ana, second_try):
    ana.provider.echoes = False
    ana.provider.faults.add(AcceptThenDrop())
    ana.provider.faults.add(second_try)
    await ana.say("one")
    await rig.wait(31)
    await ana.provider.post(ana.provider.staff_reply("ana", "Sam here"))

    assert (texts(ana), await statuses(rig)) == (["You said one"], ["unconfirmed", "sent"])


async def test_a_send_in_doubt_is_not_repeated_when_a_newer_reply_waits(rig, ana):
    ana.provider.faults.add(Drop())
    await ana.say("one")
    await ana.say("two")
    assert texts(ana) == []
    await rig.wait(31)

    assert (texts(ana), await statuses(rig)) == (["You said two"], ["unconfirmed", "sent"])
    await ana.say("three")
    assert ("assistant", "[may not have been delivered] You said one") in rig.sim.model.requests[-1].messages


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


async def test_a_bad_token_is_a_channel_fault_and_its_replies_are_held(rig, ana):
    ana.provider.faults.add(Fail(400, 190), times=None)
    await ana.say("one")
    await rig.wait(200)
    assert "190" in (await rig.desk.store.read(facts.get, "fault:page"))["error"]
    assert [title for title, _ in rig.sim.alerts.received] == ["Rosa: page cannot send"]

    ana.provider.faults.clear()
    await rig.wait(61)
    assert texts(ana) == ["You said one"]
    assert await rig.desk.store.read(facts.get, "fault:page") is None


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
