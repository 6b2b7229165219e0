"""The `converse` fixture, used as its users use it."""

import re
import subprocess
import sys
from datetime import date, timedelta

import pytest

from frontdesk import Assistant, FrontdeskError, Record, Turn
from frontdesk.testing.script import Call, Fail, Script


class Booking(Record):
    name: str
    day: date


rosa = Assistant(
    title="Rosa", instructions="You take table bookings.", texts={"en": {"reminder": "See you tonight."}}
)
synced = []


@rosa.effect
async def sync(key: str, name: str) -> None:
    synced.append(name)


@rosa.timer
async def remind(turn: Turn) -> None:
    turn.say("reminder")


@rosa.tool(confirm="Book a table for {name}?")
async def book(turn: Turn, name: str, day: date) -> Booking:
    """Book a table."""
    turn.after_commit(sync, name=name)
    turn.set_timer(remind, timedelta(hours=5))
    return turn.records.add(Booking(name=name, day=day))


def test_a_booking_is_confirmed_stored_and_followed_up_and_its_effect_is_held(converse):
    chat = converse(rosa, model=Script(Call("book", name="Ana", day="2030-05-01"), then="Booked."))
    assert "Book a table for Ana?" in chat.say("hello", "a table for May 1")
    chat.expect(replies=1, buttons=["Yes", "No"], bookings=[], effects=[])
    chat.tap("yes")
    assert chat.wait("4h") == ""
    assert chat.wait("2h") == "See you tonight."
    chat.expect(
        bookings=[{"name": "ana", "day": date(2030, 5, 1)}], follow_ups=1, effects="sync", tools="book"
    )
    assert [booking.name for booking in chat.records(Booking)] == ["Ana"]
    assert synced == []
    assert chat.spent.endswith("tokens, price not known")

    wrong = {
        "reply": "Booked",
        "not_in_reply": "tonight",
        "said": "cancelled",
        "never_said": "ana",
        "replies": 2,
        "buttons": "Yes",
        "language": "es",
        "handoff": True,
        "handoff_reason": "angry",
        "follow_ups": 0,
        "alerts": 1,
        "tools": [],
        "effects": [],
        "records": [{"name": "An"}],
        "bookings": [],
        "day": "2030-05-02",
        "slots": {"name": None},
        "not_in_records": "2030",
        "not_in_booking": "ana",
        "checks": "She is polite.",
    }
    for key, value in wrong.items():
        with pytest.raises(AssertionError, match=r"(?s)^(failed|unjudged): .*Rosa +See you tonight"):
            chat.expect(**{key: value})
    with pytest.raises(FrontdeskError, match=re.escape("bokings: unknown key. Did you mean bookings?")):
        chat.expect(bokings=[])


def test_a_model_that_fails_is_not_hidden_by_guided_mode(converse):
    with pytest.raises(AssertionError, match=r"stood in for the model in 1 turn \(the key was refused"):
        converse(rosa, model=Script(Fail(401))).say("hello")


async def test_an_error_in_a_hook_fails_the_test_and_names_its_place(converse):
    broken = Assistant(instructions="")

    @broken.before_turn
    async def divide(turn):
        return 1 / 0

    with pytest.raises(AssertionError, match=r"ZeroDivisionError was raised at .*test_converse\.py"):
        converse(broken).say("hello")


def test_an_error_in_a_tool_fails_the_test_though_the_model_carries_on(converse):
    broken = Assistant(instructions="")

    @broken.tool
    async def divide(turn: Turn) -> float:
        """Divide."""
        return 1 / 0

    with pytest.raises(AssertionError, match="the tool divide raised an error"):
        converse(broken, model=Script(Call("divide"), "Sorry.")).say("hello")


def test_knowledge_may_be_one_path(converse, tmp_path):
    (products := tmp_path / "products.csv").write_text("product,price\nBrass bell,$12\n")
    chat = converse(Assistant(instructions="", knowledge="shop"), knowledge=str(products))
    assert "$12" in chat.say("What is the price of the brass bell?")


def test_the_plugin_imports_nothing_heavy():
    code = "import sys, frontdesk.pytest_plugin; print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    loaded = [name for name in printed.split() if name.startswith(("frontdesk", "pydantic"))]
    assert loaded == ["frontdesk", "frontdesk.pytest_plugin"]
