"""A message that may or may not tell of a danger gets a question, and loses nothing by it."""

from typing import Annotated

import pytest

from frontdesk import Ask, Assistant, ConfigError, Form
from frontdesk.core.events import Incoming, Sender
from frontdesk.core.messages import Content
from frontdesk.core.texts import Texts
from frontdesk.engine import staff
from frontdesk.engine.inbound.arrivals import receive
from frontdesk.testing.script import Say, Script
from tests.fixtures import OPENAI

FIRE = {
    "advice": "Get out.",
    "examples": [
        "the kitchen is on fire",
        "there are flames in the hall",
        "smoke is filling the flat",
        "something is burning and the alarm is going",
        "a fire has started downstairs",
    ],
}
SURE = "flames and smoke, the hall is on fire"
UNSURE = "the hall has smoke marks"
QUESTION = (
    "If anyone is in danger, call 911 or your local emergency number now.\n\nIs anyone in danger right now?"
)


class Repair(Form):
    problem: Annotated[str | None, Ask("What is wrong?", own_words=True)] = None
    pets: Annotated[bool | None, Ask("Any pets?")] = None


landlord = Assistant(
    title="Lee", instructions="", form=Repair, hazards=["fire"], texts={"en": {"hazard": {"fire": FIRE}}}
)


@pytest.fixture
async def rig(open_rig):
    return await open_rig(landlord)


@pytest.fixture
async def ana(rig):
    """She has just been asked what is wrong."""
    ana = rig.customer("ana")
    await ana.say("hi")
    assert "What is wrong?" in await ana.tap("Get started")
    return ana


def titles(rig):
    return [title for title, _ in rig.sim.alerts.received]


async def is_flagged(rig):
    return (await rig.conversation("ana")).has_hazard


async def answers(rig):
    [repair] = await rig.records(Repair)
    return repair.problem, repair.pets


async def test_a_plain_danger_is_not_asked_about(rig, ana):
    reply = await ana.say(SURE)

    assert reply.startswith("Get out.")
    assert QUESTION not in reply
    assert titles(rig) == ["Lee: URGENT: fire"]


@pytest.mark.parametrize("no", [None, "no", "2", "Nope, we're all fine"])
async def test_a_no_takes_the_flag_back_and_the_form_goes_on(rig, ana, no):
    assert await ana.say(UNSURE) == QUESTION
    assert await is_flagged(rig)

    assert "Any pets?" in await (ana.say(no) if no else ana.tap("No"))
    await rig.wait(600)
    assert await answers(rig) == (UNSURE, None)
    assert (await is_flagged(rig), titles(rig)) == (False, [])


@pytest.mark.parametrize("yes", [None, "yes", "1", "YES please hurry", "yes, my landlady upstairs"])
async def test_a_yes_brings_the_advice_and_one_alert_with_their_words(rig, ana, yes):
    await ana.say(UNSURE)

    assert (await (ana.say(yes) if yes else ana.tap("Yes"))).startswith("Get out.")
    await rig.wait(600)
    [(title, body)] = rig.sim.alerts.received
    assert (title, UNSURE in body) == ("Lee: URGENT: fire", True)
    assert list((await rig.conversation("ana")).hazards) == ["fire"]
    assert UNSURE in (await answers(rig))[0]


async def test_silence_alerts_staff_and_saves_the_words_even_across_a_restart(rig, ana):
    await ana.say(UNSURE)
    await rig.restart()
    await rig.wait(121)

    assert titles(rig) == ["Lee: Possible danger: fire"]
    assert "Any pets?" in ana.received[-1].text
    assert await answers(rig) == (UNSURE, None)

    await ana.say("no")  # This is about the pets.
    assert (await is_flagged(rig), await answers(rig)) == (True, (UNSURE, False))


@pytest.mark.parametrize(
    "words", ["not sure", "no idea", "ok", "no power either", "no?", "the hall smoke marks are big"]
)
async def test_anything_else_leaves_the_flag_and_is_answered_at_once(rig, ana, words):
    await ana.say(UNSURE)
    reply = await ana.say(words)

    assert reply
    assert QUESTION not in reply
    await rig.wait(121)
    assert (await is_flagged(rig), titles(rig)) == (True, ["Lee: Possible danger: fire"])


async def test_words_that_come_with_a_no_are_kept(rig, ana):
    await ana.say(UNSURE)
    await ana.say("no, the wallpaper is peeling too")

    problem, _ = await answers(rig)
    assert UNSURE in problem
    assert "wallpaper is peeling" in problem
    assert not await is_flagged(rig)


async def test_a_no_that_tells_of_a_danger_is_a_danger(rig, ana):
    await ana.say(UNSURE)

    assert (await ana.say(f"no, but {SURE}")).startswith("Get out.")
    assert await is_flagged(rig)


async def test_a_no_does_not_take_back_an_earlier_emergency(rig, ana):
    await ana.say(SURE)
    await rig.wait(13 * 3600)
    assert await ana.say(UNSURE) == QUESTION
    await ana.tap("No")

    assert await is_flagged(rig)


async def test_a_no_written_before_the_question_arrived_does_not_answer_it(rig, ana):
    assert await ana.say(UNSURE, "no") == QUESTION
    assert await is_flagged(rig)


async def test_the_buttons_still_work_after_the_form_has_gone_on(rig, ana):
    await ana.say(UNSURE)
    buttons = dict(ana.received[-1].choices)
    await rig.wait(121)

    assert "Any pets?" in await ana.send(ana.provider.tap("ana", "No", buttons["No"]))
    assert (await is_flagged(rig), await answers(rig)) == (False, (UNSURE, None))
    assert (await ana.send(ana.provider.tap("ana", "Yes", buttons["Yes"]))).startswith("Get out.")
    assert await is_flagged(rig)


async def test_a_forged_yes_raises_nothing(rig, ana):
    await ana.send(ana.provider.tap("ana", "Yes", "safety:yes:anything"))

    assert (await is_flagged(rig), titles(rig)) == (False, [])


async def test_it_is_asked_during_a_takeover(rig, ana):
    await rig.desk.store.write(staff.take_over, (await rig.conversation("ana")).id)

    assert await ana.say(UNSURE) == QUESTION
    assert await ana.say("yes") == "Get out."


async def test_staff_are_told_while_another_app_has_the_conversation(rig):
    sender = Sender(("messenger:ana",), "ana")
    event = Incoming(sender=sender, id="1", at=rig.clock.now(), content=Content(text=UNSURE), answer=False)
    await receive(rig.desk.services, rig.desk.lines["page"], [event])
    await rig.wait(121)

    assert (titles(rig), rig.customer("ana").received) == (["Lee: Possible danger: fire"], [])


async def test_the_model_answers_the_words_once_the_person_says_no(open_rig):
    rig = await open_rig(landlord, model=OPENAI)
    heard = []
    rig.sim.model.script = Script(then=lambda request: heard.append(request) or Say("Noted."))
    ana = rig.customer("ana")

    assert (await ana.say(UNSURE), heard) == (QUESTION, [])
    assert await ana.tap("No") == "Noted."
    assert UNSURE in heard[0].last_user_text


async def test_an_assistant_with_no_code_can_watch_for_a_hazard(open_rig):
    rig = await open_rig(
        None, instructions="Help tenants.", hazards=["fire"], texts={"en": {"hazard": {"fire": FIRE}}}
    )

    assert (await rig.customer("ana").say(SURE)).startswith("Get out.")
    assert "danger" not in await rig.customer("bo").say("when is the office open?")


@pytest.mark.parametrize(
    ("fire", "error"),
    [
        ({"advice": "Get out."}, "nothing would set it off"),
        ({"examples": ["on fire"]}, "it has no safety text"),
        ({"advice": "Get out.", "examples": "on fire"}, "should be a list"),
    ],
)
async def test_a_hazard_that_could_never_be_raised_stops_the_start(open_rig, fire, error):
    with pytest.raises(ConfigError, match=error):
        await open_rig(
            None, instructions="Help tenants.", hazards=["fire"], texts={"en": {"hazard": {"fire": fire}}}
        )


def test_listed_phrases_are_sure_and_unless_hides_words_from_the_examples_too():
    texts = Texts(
        ["en"], {"en": {"hazard": {"fire": {**FIRE, "phrases": ["code red"], "unless": ["on fire sale"]}}}}
    )

    assert texts.hazards_in("we have a code red", ["fire"]) == {"fire": "en"}
    assert texts.hazards_in("the sofa is on fire", ["fire"]) == {"fire": "en"}
    assert texts.find_hazards("the sofa is on fire sale", ["fire"]) == ({}, {})
