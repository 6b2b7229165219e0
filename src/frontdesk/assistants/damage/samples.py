"""Made-up reports for the demo. No such people or addresses exist."""

from datetime import date, timedelta

from frontdesk import Sample
from frontdesk.assistants.damage.report import Report


def samples(today: date) -> list[Sample]:
    def report(name: str, address: str, description: str, **details: object) -> Report:
        given = {"status": "completed", "residence_type": "house", "county": "Harris", **details}
        told = {
            "name": name,
            "address": address,
            "description": description,
            "damaged_on": today - timedelta(2),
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
    return [
        Sample("Ada Example", ["Hello, could I have my link"], [roof]),
        Sample("Bo Example", ["I want to talk to a person"], [again]),
        Sample("Carmen Ejemplo", ["Hola", "Otra ayuda"], [flooded]),
        Sample("Dev Placeholder", ["It smells like gas in the kitchen"], [tree]),
    ]
