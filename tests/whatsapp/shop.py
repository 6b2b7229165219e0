"""An assistant with no model, which does as it is told and repeats the rest."""

from datetime import timedelta

import pytest

from frontdesk import Assistant, Choice, Markdown, Record, Turn

BUDI = "6281200000001"
SITI = "6281200000002"
BUDI_ID = "ID.1000000000000001"
ADVICE = "Get out now."
TEXTS = {"en": {"hazard": {"fire": {"phrases": ["on fire"], "advice": ADVICE}}}}

on_both = pytest.mark.parametrize("channel", ["whatsapp", "kapso"])
"""For what passes through a provider's own code. The rest is shared, and runs on Meta's."""


class Note(Record):
    text: str


shop = Assistant(instructions="", records=[Note], hazards=["fire"], languages=["en", "id"], texts=TEXTS)
listener = Assistant(instructions="Answer briefly.", hazards=["fire"], texts=TEXTS)
"""The same danger, and only a model to answer with."""


@shop.before_turn
async def obey(turn: Turn) -> None:
    command, _, rest = turn.text.partition(" ")
    if command == "say":
        turn.say(Markdown(rest))
    elif command == "offer":
        text, *labels = rest.split("|")
        turn.say(Markdown(text))
        turn.offer(Choice(f"pick:{number}", label) for number, label in enumerate(labels))
    elif command == "note":
        turn.records.add(Note(text=rest))
        turn.say(Markdown("Notes: " + ", ".join(sorted(each.text for each in await turn.records.find(Note)))))
    elif command == "remind":
        turn.set_timer(remind, timedelta(hours=float(rest)), key=rest, hours=rest)
        turn.say(Markdown("I will."))
    elif command == "follow":
        turn.set_timer(remind, timedelta(hours=float(rest)), follow_up=True, hours=rest)
        turn.say(Markdown("I will."))
    elif command != "STOP":
        turn.say(Markdown("Heard: " + " / ".join(each.describe() for each in turn.inputs)))


@shop.timer
async def remind(turn: Turn, hours: str) -> None:
    turn.say(Markdown(f"It has been\n{hours} hours."))
    turn.offer([Choice("thanks", "Thanks")])
