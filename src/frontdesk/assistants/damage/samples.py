"""Made-up reports for the demo. No such people or addresses exist."""

import random
from datetime import date, timedelta
from itertools import product
from typing import Any

from frontdesk import Sample
from frontdesk.assistants.damage.report import Report

_FIRST_NAMES = ("Fay", "Gus", "Hana", "Ivo", "Juan", "Kim", "Lupe", "Mo", "Nia", "Omar", "Pia", "Ray")
_LAST_NAMES = ("Sample", "Madeup", "Ficticio", "Pretend", "Invented")
_STREETS = ("Imaginary Ave", "Fiction Ln", "Pretend Rd", "Nowhere Blvd", "Mockup Ct", "Make Believe Dr")
_DAMAGE: tuple[dict[str, Any], ...] = (
    {"description": "The fence is down and the porch is bent.", "extent": "cosmetic"},
    {"description": "Rain comes in over the hall.", "extent": "minor", "conditions": ["unsafe_roof"]},
    {"description": "A few inches of water in every room.", "water": "below_outlets"},
    {"description": "Two windows broke.", "extent": "minor", "residence_type": "apartment"},
    {"description": "Water up to the counters.", "water": "at_outlets", "conditions": ["mold"]},
    {"description": "Only the slab is left.", "extent": "destroyed", "livable": False},
    {"description": "The road is under water, so we cannot see it.", "extent": "unreachable"},
)
_NEIGHBOURHOODS = (("Harris", 29.79, -95.41), ("Harris", 29.83, -95.22), ("Fort Bend", 29.66, -95.6))


def _household(dice: random.Random) -> dict[str, Any]:
    county, latitude, longitude = dice.choice(_NEIGHBOURHOODS)
    pin = {
        "latitude": round(dice.gauss(latitude, 0.04), 5),
        "longitude": round(dice.gauss(longitude, 0.06), 5),
    }
    return {
        **(pin if dice.random() < 0.9 else {}),
        "county": county,
        "status": "pending" if dice.random() < 0.15 else "completed",
        "residents": dice.choices((["over_60"], ["children"], []), (1, 1, 12))[0],
        "tenure": dice.choice(("owner", "owner", "renter")),
        "home_insurance": dice.random() < 0.6,
        "flood_insurance": dice.random() < 0.2,
        "work_status": dice.choices(("unassigned", "assigned", "partly_done", "done"), (5, 2, 1, 2))[0],
    }


def samples(today: date) -> list[Sample]:
    def report(name: str, address: str, description: str, **details: object) -> Report:
        given = {"status": "completed", "residence_type": "house", "county": "Harris", **details}
        told = {
            "name": name,
            "address": address,
            "description": description,
            "damaged_on": today - timedelta(21),
        }
        return Report.model_validate({"event": "Sample storm", **told, **given})

    roof = report(
        "Ada Example",
        "12 Sample St, Madeupville TX",
        "Shingles gone, and the bedroom ceiling leaks.",
        extent="minor",
        tenure="owner",
        home_insurance=True,
        phone="281-555-0101",
        latitude=29.79,
        longitude=-95.41,
    )
    again = report(
        "Bo Example", "12 Sample Street, Madeupville", "My mother's roof is leaking.", extent="minor"
    )
    flooded = report(
        "Carmen Ejemplo",
        "7 Pretend Rd lote 4, Madeupville TX",
        "Entró agua a todos los cuartos.",
        residence_type="mobile_home",
        water="below_outlets",
        livable=False,
        residents=["over_60", "children"],
        latitude=29.83,
        longitude=-95.28,
    )
    tree = report(
        "Dev Placeholder",
        "300 Fiction Ln, Madeupville TX",
        "An oak came through the kitchen.",
        status="pending",
        extent="structural",
        latitude=29.71,
        longitude=-95.47,
    )
    dice = random.Random(0)
    neighbours = [
        report(
            f"{first} {last}",
            f"{dice.randrange(10, 2000)} {dice.choice(_STREETS)}, Madeupville TX",
            **{**dice.choice(_DAMAGE), **_household(dice)},
        )
        for first, last in product(_FIRST_NAMES, _LAST_NAMES)
    ]
    return [
        Sample("Ada Example", ["Hello, could I have my link"], [roof]),
        Sample("Bo Example", ["I want to talk to a person"], [again]),
        Sample("Carmen Ejemplo", ["Hola", "Otra ayuda"], [flooded]),
        Sample("Dev Placeholder", ["It smells like gas in the kitchen"], [tree]),
        *(Sample(each.name or "", records=[each]) for each in neighbours),
    ]
