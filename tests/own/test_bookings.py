"""examples/bookings, which the package knows nothing of."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from examples.bookings import bookings
from examples.bookings.bookings import Booking, assistant
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.testing.script import Call, Script

MAY_FIRST = 1_903_867_200  # 2030, at noon
REMINDER = "A reminder: your table for 2 at Rosa's is today at 19:30."


async def book(say, day):
    for message in ("I'd like to book", "Ana", day, "19:30", "2"):
        await say(message)
    return await say("yes")


def test_it_is_short():
    assert len(Path(bookings.__file__).read_text().splitlines()) < 60


@pytest.mark.parametrize("channel", ["messenger", "whatsapp", "kapso", "telegram"])
async def test_booking_asking_cancelling_and_reminding_with_no_model(open_rig, channel):
    rig = await open_rig(assistant, channel=channel, start=MAY_FIRST)
    ana = rig.customer("15550100100")
    assert "Parking is free" in await ana.say("Is there parking?")
    assert "Wednesday 01 May at 19:30" in await book(ana.say, "today")
    await book(ana.say, "tomorrow")

    await ana.tap("Cancel a booking")
    assert await ana.tap("02 May 19:30, Ana") == "Cancel Ana's table on 2030-05-02 at 19:30?"
    assert [each.status for each in await rig.records(Booking)] == ["completed", "completed"]
    assert "It's cancelled" in await ana.tap("Yes")

    before = len(ana.received)
    await rig.wait(timedelta(days=2))
    assert [sent.text for sent in ana.received[before:]] == [REMINDER]


async def test_on_the_web_and_in_the_console(open_rig, visit):
    rig = await open_rig(assistant, start=MAY_FIRST)
    chat = LocalChat(rig.desk.services, rig.desk.lines["web"], Sender(("web:ana",), "ana"))

    async def last():
        return (await rig.transcript("ana"))[-1].text

    async def say(text):
        await chat.send(Content(text=text))
        await rig.settle()
        return await last()

    assert "That time has passed" in await book(say, "yesterday")
    for message in ("change", "Day", "Friday"):
        await say(message)
    assert "You're booked" in await say("yes")
    await rig.wait(timedelta(days=3))
    assert await last() == REMINDER
    staff = await visit(rig, "rosa@example.org", "agent")
    assert "03 May 19:30, Ana" in (await staff.get("/console/records/assistant/Booking")).text
    rows = json.loads((await staff.get("/console/records/assistant/Booking/export/json")).body)
    assert [(row["day"], row["guests"], row["status"]) for row in rows] == [("2030-05-03", 2, "completed")]


async def test_a_model_books_and_cancels_only_on_a_yes(open_rig):
    rig = await open_rig(assistant, model="openai:gpt-6.1-terra", channel="whatsapp", start=MAY_FIRST)
    ana = rig.customer("15550100100")
    rig.sim.model.script = Script(
        Call("fill_form", answers={"name": "Ana", "day": "2030-05-01", "time": "19:30", "guests": 2}),
        lambda request: Call("submit_form", form=request.results["fill_form"]["id"]),
    )
    assert "Guests: 2" in await ana.say("A table for two tonight at half seven, for Ana")
    assert "You're booked" in await ana.tap("Yes")
    await rig.wait(timedelta(hours=4))
    assert ana.received[-1].text == REMINDER

    [booking] = await rig.records(Booking)
    rig.sim.model.script.add(Call("cancel", booking=booking.id))
    assert await ana.say("We can't come after all") == "Cancel Ana's table on 2030-05-01 at 19:30?"
    assert await rig.records(Booking) == [booking]
    await ana.say("yes")
    assert [each.status for each in await rig.records(Booking)] == ["cancelled"]


async def test_a_changed_booking_moves_its_reminder_and_keeps_the_rules(open_rig):
    rig = await open_rig(assistant, channel="telegram", start=MAY_FIRST)
    ana = rig.customer("15550100100")
    await book(ana.say, "today")
    await ana.say("sorry, I meant April 30 2030")
    assert [each.day.day for each in await rig.records(Booking)] == [1]
    assert "Friday 03 May" in await ana.say("actually make it Friday")

    before = len(ana.received)
    await rig.wait(timedelta(days=1))
    assert ana.received[before:] == []
    await rig.wait(timedelta(days=2))
    assert [sent.text for sent in ana.received[before:]] == [REMINDER]


async def test_a_model_fills_in_the_form_and_replies_in_one_call(open_rig):
    rig = await open_rig(assistant, model="openai:gpt-6.1-terra", start=MAY_FIRST)
    rig.sim.model.script = Script(Call("fill_form", answers={"name": "Ana"}, reply="Which day, Ana?"))
    assert await rig.customer().say("A table for Ana") == "Which day, Ana?"
    assert [each.name for each in await rig.records(Booking)] == ["Ana"]
