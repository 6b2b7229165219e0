"""The assistant that `test_kill` serves. Only the server under test imports this."""

import os

from frontdesk import Assistant, Record, Turn
from frontdesk.engine import outbox

# The one change to the server: a send in doubt goes through all its states, but waits less in one of them.
outbox.HOLD_SECONDS = float(os.environ["HOLD_SECONDS"])


class Tally(Record):
    words: list[str]


assistant = Assistant(instructions="Note down every word.")


@assistant.tool
async def note(turn: Turn, words: list[str]) -> None:
    """Add words to the person's tally. Doing so twice would show."""
    if found := await turn.records.find(Tally):
        turn.records.update(found[0], words=[*found[0].words, *words])
    else:
        turn.records.add(Tally(words=words))
