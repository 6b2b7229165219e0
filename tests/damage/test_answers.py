"""Guided Sara stores what was meant as an answer, and says so when she does not."""

from datetime import timedelta

import pytest

from frontdesk.assistants.damage import fields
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
    for aside in ("its for my mom", "Ruth Hale, 12 Oak St, roof gone", "es la casa de mi mama"):
        assert f'"{aside}"' in await denise.say(aside)
    await denise.say("her name is Ruth Hale")
    for aside in ("I already told you", "sorry its Ruth Hail 2 Ls", "Hale Place"):
        assert f'I have not saved "{aside}"' in await denise.say(aside)
    assert (await report(rig)).address is None

    await denise.tap("Use what I wrote")
    assert ((await report(rig)).name, (await report(rig)).address) == ("Ruth Hale", "Hale Place")


async def test_a_caption_is_not_taken_for_a_name(rig, denise):
    await denise.say("new report")
    assert 'I have not saved "back porch"' in await denise.send(
        denise.provider.photo("denise", photo(), "back porch")
    )
    saved = await report(rig)
    assert (saved.name, len(saved.photos)) == (None, 1)


async def test_a_false_alarm_loses_no_answer(open_rig):
    listed = {"injury": {"phrases": ["hurt"]}, "gas": {"phrases": ["hiss*"]}}
    rig = await open_rig("damage", texts={"en": {"hazard": listed}})
    denise = rig.customer("denise")
    await denise.say("new report")
    assert "Call 911 now" in await denise.say("John Hurt")
    await denise.tap("Continue")
    await denise.tap("Use what I wrote")
    await denise.say("12 Oak St, Katy")
    await denise.say("house")
    assert "gas leak" in await denise.say("the vent hisses and the fence is gone")

    saved = await report(rig)
    assert (saved.name, saved.description) == ("John Hurt", "the vent hisses and the fence is gone")
    assert "What should I add?" in await denise.tap("Continue")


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
    assert "I have not added that" in await denise.say("about my report, the shed fell too")
    await denise.tap("Change a report")
    await denise.say("what happened")
    await denise.say("the chain link fence is broken")
    assert (await report(rig)).description == "Wind took the shingles\nthe chain link fence is broken"

    await denise.tap("Change a report")
    await denise.say("what happened")
    await denise.tap("Replace it")
    assert "I have not saved" in await denise.say("Roof is gone, can someone come?")
    await denise.tap("Use what I wrote")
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
    assert "choose one" in await change(denise, "flood water", "no idea how high it got")
    await denise.tap("Outlets or higher")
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
    await denise.tap("Children")
    await denise.tap("Special needs")
    assert (await report(rig)).residents == ("children", "special_needs")

    await change(denise, "who lives there", "none")
    assert (await report(rig)).residents == ()


def test_depths():
    given = ("6", 'about 6"', "2ft inside", ".5 feet", "1 metro")
    assert [fields.inches(None, text) for text in given] == [6, 6, 24, 6, 39.4]
    for unclear in ("2 and a half feet", "3 steps", "2 pies y medio", "4 or 5"):
        with pytest.raises(ValueError, match="one depth"):
            fields.inches(None, unclear)
