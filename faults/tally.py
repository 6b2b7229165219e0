"""The assistant under test."""

import os
from datetime import timedelta

from faults.case import ADVICE, QUESTION, SEALED, TIMER_RANG, TIMER_SET
from frontdesk import Assistant, Record, Turn

MODELS = ["openai:gpt-6.1-terra", "openai-chat:llama3"]


class Tally(Record):
    words: list[str]
    """Each change adds to it, so one that happened twice would show."""


class Ring(Record):
    """Made each time that a timer runs."""

    due_at: float


assistant = Assistant(
    instructions="Note down every word.",
    languages=("en",),
    hazards=("fire",),
    texts={"en": {"hazard": {"fire": {"phrases": ["on fire"], "advice": ADVICE}}}},
)


@assistant.context
async def whereabouts(turn: Turn) -> str:
    found = await turn.records.find(Tally)
    return f"process={os.getpid()} tally={found[0].id if found else ''}"


@assistant.tool
async def note(turn: Turn, words: list[str]) -> str:
    """Add words to the person's tally."""
    if found := await turn.records.find(Tally):
        turn.records.update(found[0], words=[*found[0].words, *words])
    else:
        turn.records.add(Tally(words=words))
    return "noted"


@assistant.tool
async def deface(turn: Turn, tally: Tally) -> None:
    """The model calls this only with another person's tally."""
    turn.records.update(tally, words=[*tally.words, "defaced"])


@assistant.tool(confirm=QUESTION)
async def seal(turn: Turn, tally: Tally) -> None:
    """Stands for anything destructive."""
    turn.records.update(tally, words=[*tally.words, SEALED])
    turn.say(SEALED)


@assistant.tool
async def remind(turn: Turn, seconds: float) -> None:
    """Set a timer."""
    due = turn.now + timedelta(seconds=seconds)
    turn.set_timer(ring, due, due_at=due.timestamp())
    turn.say(TIMER_SET)


@assistant.timer
async def ring(turn: Turn, due_at: float) -> None:
    turn.records.add(Ring(due_at=due_at))
    turn.say(TIMER_RANG)
