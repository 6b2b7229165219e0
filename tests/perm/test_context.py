"""What the model is given before it answers a visitor."""

import pytest

from frontdesk.testing.script import Call, Say, Script
from tests.fixtures import OPENAI


@pytest.fixture
async def given(open_firm):
    """Says something, and returns the context of that turn."""
    firm = await open_firm(model=OPENAI)
    visitor, model = firm.visitor(), firm.rig.sim.model

    async def say(text, *steps):
        model.script, before = Script(*steps, then=Say("Anything else?")), len(model.requests)
        await visitor.says(text)
        return next(text for _, text in model.requests[before].messages[::-1] if text.startswith("<context>"))

    say.model = model
    return say


async def test_each_part_of_a_question_finds_its_source(given):
    for question, wanted in [
        (
            "How long is a prevailing wage valid, how many Sunday ads do we need, and who pays the attorney?",
            ["90 days", "Sunday", "attorney"],
        ),
        (
            "who signs the 9089 and how long do we keep the audit file and what is the priority date",
            ["sign", "5 years", "priority date"],
        ),
    ]:
        context = await given(question)
        assert [each for each in wanted if each not in context] == [], question
        assert "sign in" not in context.partition("Sources:")[0]


@pytest.mark.parametrize(
    "follow_up",
    [
        "And if we miss that?",
        "what happens if our paralegal totally flubs it?",
        "¿Y si se nos pasa eso?",
        "kalau itu terlewat gimana?",
    ],
)
async def test_a_follow_up_gets_the_sources_of_its_question(given, follow_up):
    await given("When is the audit response deadline?")
    assert "The audit response deadline" in (await given(follow_up)).partition("Sources:")[2]


@pytest.mark.parametrize(
    "question",
    ["No sé leer inglés. ¿Cuánto dura la determinación salarial?", "Berapa lama penetapan upah berlaku?"],
)
async def test_any_language_is_answered_from_a_search_in_english(given, question):
    context = await given(question, Call("search_knowledge", query="prevailing wage validity"))
    assert "Reply in the language that they write in" in context
    assert "search in other words, in English" in context
    assert "90 days" in str(given.model.requests[-1].results["search_knowledge"])
