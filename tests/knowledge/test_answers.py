"""Sure, unsure and no answer in guided mode, with the real models, and what staff do with the rest."""

import pytest

from frontdesk import Assistant
from frontdesk.knowledge import embed
from frontdesk.store import unanswered
from tests.knowledge.relief import CURFEW, FAQ, relief_desk

COTS = "Is the high school handing out cots?"


@pytest.fixture
async def rig(open_rig):
    return await relief_desk(open_rig)


async def listed(rig):
    return [each.text for each in await rig.desk.store.read(unanswered.latest, "default", 50)]


@pytest.mark.parametrize(
    ("question", "answer"),
    [("I need sandbags", "Fire Station 2"), ("what day is debris pickup?", "Thursday")],
)
async def test_a_sure_answer_is_given_plainly_with_its_source(rig, question, answer):
    reply = await rig.customer().say(question)
    assert answer in reply and "relief: " in reply and "may not" not in reply and "can't" not in reply
    assert await listed(rig) == []


async def test_what_the_faq_lacks_gets_no_quote_and_is_listed(rig):
    questions = [
        CURFEW,
        "When will the power be back?",
        "Are schools open tomorrow?",
        "Who won the football?",
    ]
    for number, question in enumerate(questions):
        reply = await rig.customer(str(number)).say(question)
        assert "[1]" not in reply and "Talk to a person" in reply + str(
            rig.customer(str(number)).received[-1].choices
        )
    assert "I found nothing" in reply
    assert await listed(rig) == questions[::-1]


async def test_an_unsure_question_is_offered_topics(rig):
    customer = rig.customer()
    assert "1. Where is the nearest shelter?" in await customer.say(COTS)
    assert "Lincoln High School" in await customer.tap("1")
    await customer.say("a person")
    assert await listed(rig) == [COTS]


async def test_a_topic_that_was_removed_is_not_quoted(rig):
    customer = rig.customer()
    await customer.say(COTS)
    await (await rig.desk.libraries.library()).remove("relief", "relief.csv")
    assert "I found nothing" in await customer.tap("1")


@pytest.mark.parametrize("complaint", ["That's not what I asked", "that didn't help", "a person"])
async def test_an_answer_that_did_not_help_is_listed(rig, complaint):
    await rig.customer().say("I need sandbags")
    await rig.customer().say(complaint)
    assert await listed(rig) == ["I need sandbags"]


async def test_half_a_message_is_answered_and_the_whole_is_listed(rig):
    message = "Where can I get sandbags? Is there a curfew tonight?"
    reply = await rig.customer().say(message)
    assert "Fire Station 2" in reply and "the rest" in reply
    assert await listed(rig) == [message]


async def test_a_spanish_question_is_answered_from_english_sources(open_rig):
    rig = await relief_desk(open_rig, languages=("en", "es"))
    assert "Thursday" in await rig.customer("1").say("¿Cuándo recogen los escombros?")
    assert "[1]" not in await rig.customer("2").say("¿Hay toque de queda esta noche?")


async def test_without_the_models_only_the_very_question_is_sure(open_rig, monkeypatch):
    def load(name):
        raise OSError("no route to the hub")

    monkeypatch.setattr(embed, "_load", load)
    rig = await open_rig(Assistant(instructions="", knowledge="relief"))
    await (await rig.desk.libraries.library()).add_document("relief", "relief.csv", FAQ)
    assert "Thursday" in await rig.customer("1").say("when is debris collected")
    reply = await rig.customer("2").say("where is debris collected")
    assert "Thursday" not in reply and "1. When is debris collected?" in reply


async def test_the_cross_encoder_gives_its_authors_scores(rig):
    """The example on the model's card."""
    scores = await embed.CrossEncoder(embed.CROSS_ENCODER).score(
        "How many people live in Berlin?",
        [
            "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
            "Berlin is well known for its museums.",
        ],
    )
    assert scores == pytest.approx([8.607, -4.320], abs=0.01)


async def test_a_newcomer_s_need_is_searched_for_beside_a_form(open_rig):
    rig = await open_rig(
        None, instructions="Take reports.", knowledge="relief", form={"questions": {"name": {"ask": "Name?"}}}
    )
    await (await rig.desk.libraries.library()).add_document("relief", "relief.csv", FAQ)
    assert "Fire Station 2" in await rig.customer("1").say("I need sandbags")
    assert "[1]" not in await rig.customer("2").say("It was a windy night")
