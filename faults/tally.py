"""The assistant under test."""

import os

from frontdesk import Assistant, Record, Turn

MODELS = ["openai:gpt-6.1-terra", "openai-chat:llama3"]


class Tally(Record):
    words: list[str]
    """Each change adds to it, so one that happened twice would show."""


assistant = Assistant(
    instructions="Note down every word.",
    languages=("en",),
    hazards=("fire",),
    texts={"en": {"hazard": {"fire": {"phrases": ["on fire"], "advice": "Get out."}}}},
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


@assistant.tool(confirm="Seal your tally?")
async def seal(turn: Turn, tally: Tally) -> None:
    """Stands for anything destructive."""
    turn.records.update(tally, words=[*tally.words, "Sealed."])
    turn.say("Sealed.")
