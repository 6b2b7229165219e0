"""Staff win, and danger goes ahead of everything."""

from datetime import timedelta

from frontdesk import Assistant
from frontdesk.channels import SendError
from frontdesk.engine import staff
from frontdesk.testing.script import Call, Fail, Say, Script
from frontdesk.testing.simulator import Drop
from tests.engine import rosa
from tests.engine.rosa import BOOK, Booking, Gate, echo
from tests.fixtures import OPENAI


def alerts(rig):
    return [title for title, _ in rig.sim.alerts.received]


async def test_a_staff_echo_ends_the_turn_under_way_and_what_was_queued(rig, ana):
    ana.provider.faults.add(Fail(400, 613, retry_after=30))
    await ana.say("one")
    gate = Gate(Say("Booked."))
    rig.sim.model.script = Script(BOOK, gate, then=echo)
    await ana.provider.post(ana.provider.text("ana", "two"))
    await gate.during(ana.provider.post(ana.provider.staff_reply("ana", "Rosa here")))
    await ana.say("hello Rosa")
    await rig.wait(60)

    assert ana.received == []
    assert await rig.records(Booking) == []
    assert [each.status for each in await rig.transcript("ana") if each.role == "assistant"] == ["cancelled"]


async def test_a_send_in_doubt_at_a_takeover_is_not_tried_again_after_the_hand_back(rig, ana):
    ana.provider.faults.add(Drop())
    await ana.say("one")
    await ana.send(ana.provider.staff_reply("ana", "Rosa here"))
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

    await ana.send(ana.provider.staff_reply("ana", "Chef here"))
    await rig.wait(timedelta(hours=3))
    assert len(alerts(rig)) == 2
    assert rig.sim.model.count == 1


async def test_someone_waiting_for_a_person_can_go_back_to_the_assistant(rig, ana):
    await ana.say("human")

    assert await ana.tap("Back to assistant") == "You said Back to assistant"
    assert (await rig.conversation("ana")).handoff_reason == "user_requested"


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


async def test_safety_text_goes_out_once_despite_a_takeover_and_stop(rig, ana):
    await ana.say("STOP")
    await ana.send(ana.provider.staff_reply("ana", "Rosa here"))

    assert await ana.say("we are not on fire") == ""
    assert await ana.say("it's on fire") == "Get out."
    assert await ana.say("still on fire") == ""
    await rig.wait(timedelta(hours=13))
    assert await ana.say("on fire again") == "Get out."


async def test_the_model_can_raise_a_hazard_and_it_survives_a_failed_turn(rig, ana):
    rig.sim.model.script = Script(Call("raise_emergency", hazard="fire"), then=Fail(401))
    reply = await ana.say("everything is orange and very hot")

    assert reply.startswith("Get out.")
    assert "Your safety comes first" in reply
    assert alerts(rig) == ["Rosa: URGENT: fire"]
