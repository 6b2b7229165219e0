"""Sara finds danger by its meaning. `evals/danger.py` measures how well."""

import pytest

from frontdesk.assistants import damage
from frontdesk.assistants.damage.report import HAZARDS, Report
from frontdesk.core.texts import Texts

TEXTS = Texts(("en", "es"), damage.assistant.texts)


@pytest.mark.parametrize(
    ("hazard", "language", "message"),
    [
        ("injury", "en", "grandma fell in the kitchen and she cant get back up"),
        ("injury", "en", "dads face is drooping and hes slurring"),
        ("injury", "es", "a mi esposo le duele mucho el pecho"),
        (
            "injury",
            "en",
            "we lost the fence and some shingles last night and now theres smoke coming out of the wall",
        ),
        ("injury", "en", "help her water has just broken"),
        ("injury", "en", "my niece is in labor and our lane is flooded"),
        ("injury", "es", "a mi novia se le rompió la fuente"),
        ("rising_water", "en", "all of us r in the attic, water is up the stairs"),
        ("gas", "en", "smell gas at 908 Elm St Baytown 77520 713-555-0142"),
        ("drowning", "en", "my little boy fell in the creek"),
        ("carbon_monoxide", "en", "the truck is running in the garage"),
        ("suicide", "en", "everybody would be better off if i was dead"),
        ("suicide", "es", "ya no tengo ganas de seguir viviendo"),
        ("violence", "es", "hay un hombre con una pistola en la casa"),
    ],
)
def test_everyday_words_get_the_advice_in_their_own_language(hazard, language, message):
    for conversation in ("en", "es"):
        assert TEXTS.hazards_in(message, HAZARDS, conversation) == {hazard: language}


@pytest.mark.parametrize(
    "message", ["", "👍", "你好", "281 555 0199", "Wendy Okafor", "902 Cactus Way, Alvin"]
)
def test_what_is_like_no_example_is_harmless(message):
    assert TEXTS.find_hazards(message, HAZARDS) == ({}, {})


@pytest.mark.parametrize(
    "message",
    [
        "no one really, just me",
        "a nadie más, nomás yo",
        "water in the pantry too like 3 inches. does fema pay??",
        "the hot water tank broke",
    ],
)
def test_an_ordinary_answer_raises_nothing(message):
    assert TEXTS.find_hazards(message, HAZARDS) == ({}, {})


@pytest.mark.parametrize("language", ["en", "es"])
def test_no_button_is_taken_for_a_danger_unless_it_names_one(language):
    labels = {
        key: TEXTS.get(key, language)
        for key in sorted(TEXTS.keys())
        if ".choice." in key or key.startswith("menu.")
    }
    alarming = [key for key, label in labels.items() if any(TEXTS.find_hazards(label, HAZARDS))]

    assert alarming == ["form.conditions.choice.lines_down"]


def test_every_hazard_has_advice_and_examples_in_every_language():
    for name in HAZARDS:
        assert all(TEXTS.examples(f"hazard.{name}.examples", language) for language in ("en", "es"))
        assert all("911" in TEXTS.render(f"hazard.{name}.advice", language) for language in ("en", "es"))


def doubtful(hazard, *messages):
    """Which wording leaves her unsure changes whenever the examples do."""
    return next(each for each in messages if hazard in TEXTS.find_hazards(each, HAZARDS).possible)


async def test_a_yes_puts_the_hazard_and_the_first_words_in_the_report(rig, denise):
    said = doubtful(
        "injury", "mi papá está raro", "mi abuela no se ve bien", "a mi tío le duele", "mi mamá está débil"
    )
    await denise.say("quiero hacer un reporte")

    assert (await denise.say(said)).endswith("911 ahora.\n\n¿Hay alguien en peligro en este momento?")
    assert "Llame al 911 ahora" in await denise.say("si")
    [report] = await rig.records(Report)
    assert (report.name, report.hazards, report.safety_notes) == (None, ("injury",), (said,))


async def test_someone_who_may_be_despairing_gets_988_before_they_answer(denise):
    said = doubtful(
        "suicide", "nothing matters", "I give up", "I feel like a burden", "I am so tired of life"
    )

    assert "988" in await denise.say(said)
    assert [label for label, _ in denise.received[-1].choices] == ["Yes", "No"]
