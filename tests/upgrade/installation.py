"""The installation that `schema-0009.zip` came from. Both that version and today's must be able to run this file."""

from datetime import date, timedelta
from decimal import Decimal

from frontdesk import Assistant, Record, Turn
from frontdesk.testing.simulator.embeddings import Embeddings

BEGAN = 1_903_881_600
"""May 1, 2030, at 16:00 UTC."""
PASSWORD = "correct horse battery staple"
# On WhatsApp, and on Kapso.
DENISE, PHIL, NADIA, TONO = "15550100001", "15550100002", "6281100000042", "6281100000043"


class Booking(Record):
    indexes = ("deposit",)

    name: str
    day: date
    deposit: Decimal


shop = Assistant(title="Rosa", instructions="You take table bookings for Rosa's.", languages=("en",))


@shop.tool
async def book(turn: Turn, name: str, day: date, deposit: Decimal) -> Booking:
    """Book a table, and remind them in three hours."""
    booking = turn.records.add(Booking(name=name, day=day, deposit=deposit))
    turn.set_timer(remind, timedelta(hours=3), key=booking.id, booking=booking)
    return booking


@shop.tool(confirm="Cancel {booking.name}'s table?")
async def cancel(turn: Turn, booking: Booking) -> None:
    """Cancel a booking."""
    turn.records.delete(booking)


@shop.tool
async def find_deposit(turn: Turn, deposit: Decimal) -> None:
    """Say whose booking has this deposit."""
    for booking in await turn.records.find(Booking, deposit=deposit):
        turn.say("That is {name}'s.", name=booking.name)


@shop.timer
async def remind(turn: Turn, booking: Booking) -> None:
    turn.say("See you soon, {name}.", name=booking.name)


CAKES = {
    "instructions": "You take cake orders.",
    "form": {
        "title": "Orders",
        "start": "Order a cake",
        "completed": "We will bake it.",
        "questions": {
            "name": {"ask": "Your name?", "required": True},
            "size": {"ask": "Size?", "choices": ["Small", "Large"]},
            "candles": {"ask": "Candles?", "type": "integer"},
        },
    },
}
SITE = {
    "knowledge": {"embedder": "cohere:small"},
    "limits": {"repeats": 2},
    "assistants": {
        "assistant": {"use": f"{__name__}:shop", "model": "openai:gpt-6.1-terra"},
        "cakes": {**CAKES, "model": "guided"},
        **{name: {"use": name, "model": "guided"} for name in ("damage", "leads", "perm")},
    },
}


def channels(sim):
    """Besides the rig's own, on which Rosa answers."""
    served = {"telegram": "cakes", "whatsapp": "damage", "kapso": "leads"}
    return {type: {**sim.providers[type].settings, "assistant": name} for type, name in served.items()}


def embedder(sim):
    """The variables that lead to the simulated embedder."""
    return {
        name: value for name, value in sim.service(Embeddings).environment.items() if name.startswith("CO_")
    }
