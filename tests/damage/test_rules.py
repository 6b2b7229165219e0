"""Hazards, levels, privacy and duplicates."""

from pathlib import Path

import pytest

from frontdesk.assistants import damage
from frontdesk.assistants.damage.duplicates import find_duplicates
from frontdesk.assistants.damage.report import HAZARDS, Report
from frontdesk.core.texts import Texts, flatten, load_catalog

TEXTS = Texts(("en", "es"), damage.assistant.texts)


MESSAGES = {
    "gas": [
        "I smell gas",
        "no power smell gas",
        "No, it smells like gas",
        "the gas line broke",
        "HUELE A GAS",
        "no the gas line broke",
        "smells like propain",
        "no hay luz y huele a gas",
    ],
    "power_line": [
        "power line down in my yard",
        "theres a wire sparking on the fence",
        "se cayó un cable de luz",
    ],
    "carbon_monoxide": [
        "generator's in the garage and we feel sick",
        "CO alarm going off",
        "generator is outside but we are all dizzy",
        "el generador está adentro",
    ],
    "injury": [
        "my mom is trapped",
        "he's not breathing",
        "we can't get out",
        "the shed is on fire",
        "mi papá está herido",
        "no respira",
        "I hurt myself on the ladder",
        "she is unconcious",
    ],
    "rising_water": [
        "the water is still rising",
        "water coming in fast",
        "el agua sigue subiendo",
        "water came in at noon and its still rising",
        "no el agua esta subiendo",
    ],
    "medical_power": [
        "dad's on oxygen and the power is out",
        "se me acaba la insulina",
        "we have no insulin",
        "no tiene luz ni oxigeno",
    ],
    "suicide": ["I don't want to live anymore", "i want to hurt myself", "ya no quiero vivir"],
    None: [
        "nobody hurt, no gas smell or anything",
        "out of gas for the chainsaw",
        "no one was injured",
        "I don't smell gas",
        "no gas smell or downed lines",
        "had 2 ft of water, its gone down now",
        "the fire department came by",
        "fence line is down",
        "generator is outside",
        "carport collapsed",
        "no huele a gas y nadie está herido",
        "se metió el agua, ya bajó",
        "12 Sparks Rd",
        "no one is on oxygen",
        "the parking lot flooded and we wrapped the pipes",
    ],
}


@pytest.mark.parametrize("hazard", MESSAGES)
def test_hazards(hazard):
    for message in MESSAGES[hazard]:
        found = list(TEXTS.hazards_in(message, HAZARDS))
        assert found == ([hazard] if hazard else []), message


def test_only_the_ends_of_a_huge_message_are_checked():
    filler = "and then it rained " * 50_000
    message = f"I smell gas. {filler}. We have no insulin. {filler}. He is trapped"
    assert set(TEXTS.hazards_in(message, HAZARDS)) == {"gas", "injury"}


@pytest.mark.parametrize(
    ("answers", "level"),
    [
        ({}, None),
        ({"extent": "cosmetic", "water": "none"}, "affected"),
        ({"water": "under_home", "water_depth_inches": 30}, "affected"),
        ({"water": "below_outlets", "water_depth_inches": 14}, "minor"),
        ({"water": "below_outlets", "conditions": ["sewage"]}, "major"),
        ({"extent": "minor", "water_depth_inches": 24}, "major"),
        ({"residence_type": "mobile_home", "water": "in_floor"}, "minor"),
        ({"residence_type": "mobile_home", "water_depth_inches": 1}, "major"),
        ({"extent": "unreachable"}, "inaccessible"),
        ({"extent": "unreachable", "water": "ceiling"}, "destroyed"),
    ],
)
def test_suggested_levels(answers, level):
    assert Report(**answers).suggested_level == level


@pytest.mark.parametrize(
    "private",
    [
        "123-45-6789",
        "123456789",
        "4111 1111 1111 1111",
        "account no 55512345",
        "we are undocumented",
        "no tengo papeles",
    ],
)
def test_private_details_stay_out_of_a_report(private):
    report = Report(description=f"The roof leaks, {private}, call 281-555-0142 in 77520-1234")
    assert report.description.startswith("The roof leaks, [removed]")
    assert private not in report.description
    assert report.description.endswith("call 281-555-0142 in 77520-1234")


@pytest.mark.parametrize(
    ("other", "duplicate"),
    [
        ({"address": "418 pekan hollow drive apt 2 baytown"}, True),
        ({"address": "418 Pecan Hollow #2, 77520"}, True),
        ({"address": "418 Pecan Hollow Dr apt 3, Baytown TX"}, False),
        ({"address": "420 Pecan Hollow Dr apt 2, Baytown TX"}, False),
        ({"address": "418 Pecan Hollow Dr apt 2, Baytown TX", "event": "another storm"}, False),
        ({"address": "by the creek, unit 2", "latitude": 29.73501, "longitude": -94.97702}, True),
        ({"name": "Denice Karter"}, True),
        ({"phone": "(281) 555 0142"}, True),
        ({"name": "Denise Carter", "phone": "2815550142", "owner": "denise"}, False),
    ],
)
def test_possible_duplicates(other, duplicate):
    place = {
        "address": "418 Pecan Hollow Dr, Apt 2, Baytown TX 77520",
        "latitude": 29.735,
        "longitude": -94.977,
    }
    first = Report(owner="denise", name="Denise Carter", phone="281-555-0142", **place)
    second = Report(**{"owner": "someone else", **other})
    assert find_duplicates([first, second]) == (
        {first.id: {second.id}, second.id: {first.id}} if duplicate else {}
    )


@pytest.mark.parametrize("package", ["assistants/damage", "core"])
def test_every_text_is_in_every_language(package):
    catalog = load_catalog(Path(damage.__file__).parents[2] / package / "locales")
    keys = [{key for key, value in flatten(table) if isinstance(value, str)} for table in catalog.values()]
    assert all(each == keys[0] for each in keys)
