"""A small assistant, written as a user would write one."""

import asyncio
import re
from datetime import date, timedelta

from frontdesk import Assistant, Record, Turn
from frontdesk.testing.script import Call, Say, Script


class Booking(Record):
    name: str
    day: date


assistant = Assistant(
    title="Rosa",
    instructions="You take table bookings for Rosa's.",
    languages=("en",),
    hazards=("fire",),
    texts={"en": {"hazard": {"fire": {"phrases": ["on fire"], "advice": "Get out."}}}},
)
kitchen_calls = []


@assistant.tool
async def book(turn: Turn, name: str, day: date) -> Booking:
    """Book a table."""
    return turn.records.add(Booking(name=name, day=day))


@assistant.tool(confirm="Cancel {booking.name}'s table on {booking.day}?")
async def cancel(turn: Turn, booking: Booking) -> None:
    """Cancel a booking."""
    turn.records.delete(booking)


@assistant.tool
async def book_and_crash(turn: Turn) -> None:
    """Has a bug."""
    turn.records.add(Booking(name="ghost", day=date(2030, 1, 1)))
    raise KeyError("a customer's words")


@assistant.tool
async def ask_for_reminder(turn: Turn, booking: Booking) -> None:
    """Remind them in an hour, and tell the kitchen."""
    turn.set_timer(remind, timedelta(hours=1), key=booking.id, booking=booking)
    turn.after_commit(tell_kitchen, day=booking.day)


@assistant.timer
async def remind(turn: Turn, booking: Booking) -> None:
    turn.say("See you on {day}, {name}.", day=booking.day, name=booking.name)


@assistant.effect
async def tell_kitchen(key: str, day: date) -> None:
    kitchen_calls.append((key, day))
    if len(kitchen_calls) == 1:
        raise ConnectionError


BOOK = Call("book", name="Ana", day="2030-05-01")


def on_booking(tool):
    """A call that names the first booking in the model's context."""
    return lambda request: Call(tool, booking=re.search(r'"id":"(\w+)"', str(request.messages))[1])


async def booked(rig, customer):
    rig.sim.model.script = Script(BOOK, Say("Booked."))
    await customer.say("A table, please")
    return (await rig.records(Booking))[-1]


def echo(request):
    return Say("You said " + request.last_user_text.rpartition("</context>")[2].strip().replace("\n", " + "))


class Gate:
    """A model step that waits to be let through."""

    def __init__(self, step):
        self.step = step
        self.reached, self.opened = asyncio.Event(), asyncio.Event()

    async def __call__(self, request):
        self.reached.set()
        await self.opened.wait()
        return self.step

    async def during(self, *actions):
        await asyncio.wait_for(self.reached.wait(), 10)
        for action in actions:
            await action
        self.opened.set()
