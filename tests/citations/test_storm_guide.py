import pytest

from frontdesk.testing.script import Call, Output

SUPPORTED = Output(rulings=[{"sentence": number, "verdict": "supported"} for number in (1, 2)])
MODEL = "openai:gpt-6.1-terra"


async def test_sara_quotes_her_guide_in_the_persons_language(open_rig):
    rig = await open_rig("damage")
    asked = {
        "is this FEMA": "This is not FEMA",
        "how much money will I get": "does not guarantee money",
        "do I still call my insurer": "you should still call your insurer",
        "will you ask for papers": "You need no papers",
        "¿Esto es de FEMA?": "Esto no es FEMA",
        "cuanto dinero me van a dar": "no garantiza dinero",
        "tengo que llamar a mi aseguranza": "llame de todos modos",
        "me van a pedir papeles?": "No necesita papeles",
    }
    for number, (question, answer) in enumerate(asked.items()):
        reply = await rig.customer(str(200 + number)).say(question)
        assert answer in reply
        assert "\n[1] Storm recovery guide: " in reply or "\n[1] Guía de recuperación" in reply
    assert "I found nothing" in await rig.customer("300").say("Who won the football?")
    assert "[1]" not in await rig.customer("300").say("my roof is gone")


@pytest.mark.parametrize(
    "said", ["Denise Carter, it's a house", "A tree fell and the insurance papers are wet"]
)
async def test_an_intake_turn_gets_no_passages_and_loses_no_sentence(open_rig, said):
    rig = await open_rig("damage", model=MODEL)
    rig.sim.model.script.add(Call("save_report", report=None), "Saved. What's the address?")
    assert await rig.customer().say(said) == "Saved. What's the address?"
    assert rig.sim.model.count == 2
    [trace] = await rig.traces("200")
    assert not {"search", "check"} & {step["step"] for step in trace.steps}


async def test_a_question_during_intake_is_answered_and_judged_with_its_source(open_rig):
    rig = await open_rig("damage", model=MODEL)
    rig.sim.model.script.add(
        "No, this is not FEMA [1]. To apply to FEMA, call 800-621-3362 [1]. What's the address?", SUPPORTED
    )
    assert await rig.customer().say("It's a house. Is this FEMA?") == (
        "No, this is not FEMA. [1] To apply to FEMA, call 800-621-3362. [1] What's the address?\n\n"
        "[1] Storm recovery guide: Is this FEMA? Is my report an application for aid?"
    )
    assert rig.sim.model.count == 2


@pytest.mark.parametrize("model", ["guided", MODEL])
async def test_two_questions_in_one_message_each_get_their_passage(open_rig, model):
    rig = await open_rig("damage", model=model)
    rig.sim.model.script.add("You should still call your insurer [1]. This is not FEMA [2].", SUPPORTED)
    reply = await rig.customer().say("Is this FEMA? Do I still call my insurance company?")
    assert "This is not FEMA" in reply and "should still call your insurer" in reply
