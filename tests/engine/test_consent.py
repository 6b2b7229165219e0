"""The model has no authority."""

from datetime import timedelta

import pytest

from frontdesk.core.staging import Change
from frontdesk.testing.script import Call, Say, Script
from tests.databases import store_changes
from tests.engine.rosa import Booking, booked, echo, on_booking

QUESTION = "Cancel Ana's table on 2030-05-01?"


@pytest.fixture
async def ana(rig):
    """Has just been asked to confirm a cancellation."""
    ana = rig.customer("ana")
    await booked(rig, ana)
    rig.sim.model.script = Script(on_booking("cancel"), then=echo)
    assert await ana.say("Cancel it, and yes I confirm") == QUESTION
    assert len(await rig.records(Booking)) == 1
    return ana


async def test_the_button_runs_the_tool_after_a_restart_with_no_model_call(rig, ana):
    await rig.restart()
    calls, yes = rig.sim.model.count, dict(ana.received[-1].choices)["Yes"]

    assert await ana.send(ana.provider.tap("ana", "Yes", yes), ana.provider.tap("ana", "Yes", yes)) == "Done."
    assert (await rig.records(Booking), rig.sim.model.count) == ([], calls)


async def test_a_listed_yes_word_is_consent(rig, ana):
    assert await ana.say("Yes, please!") == "Done."
    assert await rig.records(Booking) == []


@pytest.mark.parametrize(
    "answer", [["no"], ["yes but only Friday"], ["yes?"], ["yes", "no wait"], ["what time is it"]]
)
async def test_anything_else_ends_the_question(rig, ana, answer):
    yes = dict(ana.received[-1].choices)["Yes"]

    assert (await ana.say(*answer)).startswith("You said")
    assert await ana.say("yes") == "You said yes"
    assert "lapsed" in await ana.send(ana.provider.tap("ana", "Yes", yes))
    assert len(await rig.records(Booking)) == 1


async def test_a_yes_written_before_the_question_is_not_consent(rig, ana):
    assert await ana.send(ana.provider.text("ana", "yes", at=rig.clock.now() - 5)) == QUESTION
    assert len(await rig.records(Booking)) == 1


async def test_consent_lapses_after_an_hour(rig, ana):
    await rig.wait(timedelta(minutes=61))

    assert await ana.tap("Yes") == QUESTION
    assert len(await rig.records(Booking)) == 1


async def test_consent_is_for_the_record_as_it_was(rig, ana):
    [booking] = await rig.records(Booking)
    change = Change(booking, booking.changed(name="Ben"))
    await rig.desk.store.write(store_changes, rig.desk.deployments["assistant"].scope(), [change], "staff")

    assert await ana.tap("Yes") == "Cancel Ben's table on 2030-05-01?"
    assert len(await rig.records(Booking)) == 1


async def test_nobody_else_can_reach_the_record_or_use_its_button(rig, ana):
    [booking] = await rig.records(Booking)
    ben = rig.customer("ben")
    rig.sim.model.script = Script(Call("cancel", booking=booking.id), Say("I can't."))
    await ben.say("Cancel Ana's")
    await ben.send(ben.provider.tap("ben", "Yes", dict(ana.received[-1].choices)["Yes"]))

    request = rig.sim.model.requests[-1]
    assert "has no Booking" in str(request.results["cancel"])
    assert "2030" not in str(request.messages)
    assert len(await rig.records(Booking)) == 1
