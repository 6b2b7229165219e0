"""Guided Sara stores what was meant as an answer, and says so when she does not."""

from datetime import timedelta

import pytest

from frontdesk.assistants.damage.report import Report
from tests.damage.steps import file, fill_in
from tests.fixtures import photo


async def report(rig):
    [report] = await rig.records(Report)
    return report


async def change(customer, label, answer):
    await customer.say("change")
    await customer.say(label)
    return await customer.say(answer)


async def test_asides_are_not_stored_unless_the_person_says_so(rig, denise):
    await denise.say("I want to report damage")
    for aside in ("its for my mom", "hold on my battery is at 5%", "es la casa de mi mama"):
        await denise.say(aside)
    await denise.say("her name is Ruth Hale")
    await denise.say("I already told you")
    assert 'I have not saved "Quarrel Place"' in await denise.say("Quarrel Place")
    assert (await report(rig)).address is None

    await denise.tap("Use what I wrote")
    assert ((await report(rig)).name, (await report(rig)).address) == ("Ruth Hale", "Quarrel Place")


async def test_a_caption_is_kept_and_is_not_taken_for_a_name(rig, denise):
    await denise.say("new report")
    await denise.show(photo(), "lanai")
    await denise.show(photo("red"), "a pine smashed the carport")
    saved = await report(rig)
    assert (saved.name, len(saved.photos), saved.description) == (None, 2, "a pine smashed the carport")
    assert "lanai" in saved.in_their_words


@pytest.mark.parametrize(
    "earlier", [(), ("Ruth Hale", "12 Oak St, Katy", "house", "Roof gone", "yes", "skip")]
)
async def test_a_hazards_words_are_never_offered_as_a_name_or_a_phone_number(rig, denise, earlier):
    for answer in ("new report", *earlier):
        asked = await denise.say(answer)
    assert "Call 911 now" in await denise.say("Grandpa trapped")

    assert asked.endswith(await denise.tap("Continue"))
    assert {label for label, _ in denise.received[-1].choices} <= {"Skip", "Finish now"}
    assert "Grandpa trapped" in (await report(rig)).in_their_words


async def test_an_account_that_tells_of_a_hazard_is_still_the_answer(rig, denise):
    for answer in ("new report", "Ruth Hale", "12 Oak St, Katy", "house"):
        await denise.say(answer)
    assert "gas leak" in await denise.say("the fence is gone and I smell gas")

    assert (await report(rig)).description == "the fence is gone and I smell gas"
    assert "Please check this" in await denise.tap("Continue")


async def test_a_hazard_told_again_is_noted_and_is_no_answer(rig, denise):
    await denise.say("new report")
    await denise.say("someone hurt")
    await denise.tap("Continue")
    assert "Call 911 now" in await denise.say("Grandpa trapped")

    saved = await report(rig)
    assert (saved.name, saved.safety_notes) == (None, ("someone hurt", "Grandpa trapped"))


async def test_tapping_lines_down_brings_the_safety_advice(rig, denise):
    await fill_in(denise)
    await denise.say("change")
    await denise.say("conditions")

    assert "35 feet" in await denise.tap("Lines down")
    assert (await report(rig)).conditions == ("lines_down",)


async def test_a_pin_can_stand_for_the_address(rig, denise):
    await denise.say("new report")
    await denise.say("Ruth Hale")
    assert "a bit more" in await denise.say("use the pin")
    assert 'write "pin"' in await denise.send(denise.provider.pin("denise", 29.7, -95.1))
    await denise.say("pin")

    assert (await report(rig)).address == "GPS 29.70000, -95.10000"


async def test_an_account_is_added_to_and_replaced_only_on_request(rig, denise):
    await file(denise)
    assert "I noted" in await denise.say("about my report, the shed fell too")
    await denise.tap("Change a report")
    await denise.say("what happened")
    await denise.say("the chain link fence is broken")
    assert (
        await report(rig)
    ).description == "Wind took the shingles\nthe shed fell too\nthe chain link fence is broken"

    await denise.tap("Change a report")
    await denise.say("what happened")
    await denise.tap("Replace it")
    assert "I can't do that" in await denise.say("Roof is gone, can someone come?")
    assert (await report(rig)).description == "Roof is gone, can someone come?"


async def test_someone_back_after_two_days_is_asked_again(rig, denise):
    await denise.say("new report")
    for answer in ("Ruth Hale", "12 Oak St, Katy", "house"):
        await denise.say(answer)
    await rig.wait(timedelta(days=2))

    assert "What happened" in await denise.say("hey my phone died the other day")
    assert (await report(rig)).description is None


async def test_a_passing_no_is_not_no_flooding_and_no_flooding_voids_the_depth(rig, denise):
    await fill_in(denise)
    await change(denise, "flood water", "no idea how high it got")
    assert (await report(rig)).water is None
    await change(denise, "flood water", "Outlets or higher")
    await change(denise, "water depth inches", "2 ft")
    assert (await report(rig)).water_depth_inches == 24

    await change(denise, "flood water", "no")
    await change(denise, "urgent needs", "no were fine")
    saved = await report(rig)
    assert (saved.water, saved.water_depth_inches, saved.suggested_level) == ("none", None, None)
    assert saved.urgent_needs is None


async def test_a_list_stays_as_it_was_until_its_new_answer_comes(rig, denise):
    await fill_in(denise)
    await change(denise, "who lives there", "kids and a senior")
    await change(denise, "who lives there", "menu")
    assert (await report(rig)).residents == ("over_60", "children")

    await change(denise, "who lives there", "what do you mean?")
    await denise.say("Children")
    await denise.tap("Special needs")
    assert (await report(rig)).residents == ("children", "special_needs")

    await change(denise, "who lives there", "none")
    assert (await report(rig)).residents == ()
