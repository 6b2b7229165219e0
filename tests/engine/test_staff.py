"""Staff win, and danger goes ahead of everything."""

from datetime import timedelta

import pytest

from frontdesk import Assistant
from frontdesk.channels import SendError
from frontdesk.engine import staff
from frontdesk.testing.script import Call, Fail, Say, Script
from frontdesk.testing.simulator import Drop
from tests.engine import rosa
from tests.engine.rosa import BOOK, Booking, Gate, echo
from tests.fixtures import OPENAI, typed_by_staff


def alerts(rig):
    return [title for title, _ in rig.sim.alerts.received]


async def test_a_staff_echo_ends_the_turn_under_way_and_what_was_queued(rig, ana):
    ana.provider.faults.add(Fail(400, 613, retry_after=30))
    await ana.say("one")
    gate = Gate(Say("Booked."))
    rig.sim.model.script = Script(BOOK, gate, then=echo)
    await ana.provider.post(ana.provider.text("ana", "two"))
    await gate.during(ana.provider.post(typed_by_staff(ana, "Rosa here")))
    await ana.say("hello Rosa")
    await rig.wait(60)

    assert ana.received == []
    assert await rig.records(Booking) == []
    assert [each.status for each in await rig.transcript("ana") if each.role == "assistant"] == ["cancelled"]


async def test_a_send_in_doubt_at_a_takeover_is_not_tried_again_after_the_hand_back(rig, ana):
    ana.provider.faults.add(Drop())
    await ana.say("one")
    await ana.send(typed_by_staff(ana, "Rosa here"))
    await rig.desk.store.write(staff.hand_back, (await rig.conversation("ana")).id)
    await rig.wait(60)

    assert ana.received == []


async def test_a_send_refused_during_a_takeover_does_not_hold_up_staff(rig, ana, monkeypatch):
    line = rig.desk.lines["page"]

    async def refuse_once_staff_have_replied(*_):
        monkeypatch.undo()
        await rig.desk.store.write(staff.reply, line, (await rig.conversation("ana")).id, "Rosa here", "rosa")
        raise SendError("retry", "Too many calls", wait=600)

    monkeypatch.setattr(line.channel, "send", refuse_once_staff_have_replied)

    assert await ana.say("one") == "Rosa here"


async def test_after_a_hand_back_the_assistant_knows_what_staff_said(rig, ana):
    await ana.say("one")
    id, write = (await rig.conversation("ana")).id, rig.desk.store.write
    await write(staff.reply, rig.desk.lines["page"], id, "It's *free* <b>today</b>", "rosa@example.org")
    await rig.settle()
    assert ana.received[-1].text == "It's *free* <b>today</b>"

    await write(staff.hand_back, id)
    assert await ana.say("two") == "You said two"
    assert "[a member of staff wrote] It's *free*" in str(
        [text for _, text in rig.sim.model.requests[-1].messages]
    )


async def test_a_handoff_is_one_notice_one_acknowledgement_and_alerts_until_claimed(rig, ana):
    rig.sim.model.script = Script(Call("hand_off", reason="wants the chef"))

    assert await ana.say("get me the chef") == "I've asked a person to take over. They will reply here."
    assert "Your messages are saved" in await ana.say("hello?")
    assert await ana.say("hello??") == ""
    await rig.wait(timedelta(minutes=20))
    assert alerts(rig) == [
        "Rosa: A person is needed (wants the chef)",
        "Rosa: Still waiting for a person (wants the chef)",
    ]

    await ana.send(typed_by_staff(ana, "Chef here"))
    await rig.wait(timedelta(hours=3))
    assert len(alerts(rig)) == 2
    assert rig.sim.model.count == 1


async def test_someone_waiting_for_a_person_can_go_back_to_the_assistant(rig, ana):
    await ana.say("human")

    assert await ana.tap("Back to assistant") == "You said Back to assistant"
    assert (await rig.conversation("ana")).handoff_reason == "user_requested"


async def test_a_customer_left_waiting_raises_an_alert_and_is_answered_after_a_day(rig, ana):
    await ana.say("one")
    await ana.send(typed_by_staff(ana, "Thanks!"))
    await rig.wait(timedelta(hours=1))
    assert await ana.say("ok thanks") == ""
    assert alerts(rig) == []

    assert await ana.say("I want to buy") == ""
    assert alerts(rig) == ["Rosa: A customer is waiting for a reply"]
    await rig.wait(timedelta(hours=22))
    assert len(ana.received) == 1
    await rig.wait(timedelta(hours=1))
    assert ana.received[-1].text == "You said ok thanks + I want to buy"


async def test_staff_who_keep_answering_keep_the_conversation(rig, ana):
    await ana.send(typed_by_staff(ana, "Rosa here"))
    for _ in range(3):
        assert await ana.say("and the price?") == ""
        await ana.send(typed_by_staff(ana, "Let me see"))
        await rig.wait(timedelta(hours=20))
    assert ana.received == []
    # The first question came while they were there, and was answered in time.
    assert alerts(rig) == ["Rosa: A customer is waiting for a reply"] * 2


@pytest.mark.parametrize("staffed", ["takeover", "handoff"])
async def test_the_assistant_answers_at_once_when_staff_are_long_gone(rig, ana, staffed):
    await (ana.say("human") if staffed == "handoff" else ana.send(typed_by_staff(ana, "Thanks!")))
    await rig.wait(timedelta(days=30))
    assert await ana.say("I want to buy") == "You said I want to buy"
    assert bool((await rig.conversation("ana")).handoff_reason) == (staffed == "handoff")


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "echo first"])
async def test_an_instant_reply_is_not_a_takeover(rig, ana, order):
    page, now = ana.provider, rig.clock.now()
    for event in [page.text("ana", "hi", at=now - 2), page.staff_reply("ana", "We are away", at=now)][
        ::order
    ]:
        await ana.send(event)
    assert await ana.say("two") == "You said two"
    assert [each.text for each in ana.received] == ["You said hi", "You said two"]
    assert ["We are away" in each.text for each in await rig.transcript("ana") if each.role == "note"] == [
        True
    ]


@pytest.mark.parametrize(("second", "status"), [("We are away", "bot"), ("Which size?", "takeover")])
async def test_a_quick_reply_in_new_words_is_a_person(rig, ana, second, status):
    for text in ("We are away", second):
        await ana.say("hello")
        await rig.wait(5)
        await ana.send(ana.provider.staff_reply("ana", text))
        await rig.wait(20)
    assert (await rig.conversation("ana")).status == status


async def test_an_ok_to_a_question_from_staff_is_waiting_for_them(rig, ana):
    await ana.send(typed_by_staff(ana, "Shall we send a boat?"))
    await rig.wait(timedelta(minutes=30))
    await ana.say("ok")
    assert alerts(rig) == ["Rosa: A customer is waiting for a reply"]


async def test_an_alert_is_tried_until_it_is_delivered(rig, ana):
    rig.sim.alerts.faults.add(Fail(500), times=2)
    await ana.say("human")
    await rig.wait(10)

    assert alerts(rig) == ["Rosa: A person is needed (user_requested)"]


async def test_fixed_texts_follow_the_customers_language(open_rig):
    rig = await open_rig(Assistant(instructions="", languages=("en", "fr")))

    assert "J'ai demandé à quelqu'un" in await rig.customer().say("Je voudrais parler à une personne")


async def test_safety_text_does_not_wait_for_the_quiet_or_the_queue(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI, quiet_seconds=20)
    rig.sim.model.script = Script(then=echo)
    ana = rig.customer("ana")
    ana.provider.faults.add(Fail(400, 613, retry_after=100))
    await ana.say("one")
    await ana.provider.post(ana.provider.text("ana", "The kitchen is on fire"))
    await rig.settle()

    assert [sent.text for sent in ana.received] == ["Get out."]
    assert alerts(rig) == ["Rosa: URGENT: fire"]


async def test_advice_is_repeated_despite_a_takeover_and_stop_but_the_alert_is_not(rig, ana):
    await ana.say("STOP")
    await ana.send(typed_by_staff(ana, "Rosa here"))

    assert await ana.say("we are not on fire") == ""
    assert await ana.say("it's on fire") == "Get out."
    assert await ana.say("still on fire") == "Get out."
    assert alerts(rig) == ["Rosa: URGENT: fire"]
    await rig.wait(timedelta(hours=13))
    assert await ana.say("on fire again") == "Get out."
    assert alerts(rig).count("Rosa: URGENT: fire") == 2


async def test_a_bot_that_answers_advice_with_the_hazard_does_not_loop_for_ever(rig, ana):
    await ana.send(typed_by_staff(ana, "Rosa here"))
    assert [await ana.say("on fire") for _ in range(11)] == ["Get out."] * 10 + [""]


async def test_the_model_can_raise_a_hazard_and_it_survives_a_failed_turn(rig, ana):
    rig.sim.model.script = Script(Call("raise_emergency", hazard="fire"), then=Fail(401))
    reply = await ana.say("everything is orange and very hot")

    assert reply.startswith("Get out.")
    assert "Your safety comes first" in reply
    assert alerts(rig).count("Rosa: URGENT: fire") == 1
