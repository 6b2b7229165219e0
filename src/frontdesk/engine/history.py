"""How much of a conversation the model is given, and how it reads."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

from frontdesk.core.messages import NEVER_SENT, Message
from frontdesk.engine.deployment import Deployment
from frontdesk.store import messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

MOST_MESSAGES = 300
_WITHOUT_A_MODEL = 20
_CHARACTERS_A_TOKEN = 4
_A_TURN = 2
_FULL = 0.85


def load(
    tx: Transaction, deployment: Deployment, conversation: Conversation, waiting: int
) -> tuple[list[Message], int | None]:
    """The history to use, and the id through which a new summary is needed, if one is."""
    fixed = deployment.assistant.history_messages
    limit = fixed or (MOST_MESSAGES if deployment.chain else _WITHOUT_A_MODEL)
    # Starting where the summary ends keeps the prompt's prefix the same from turn to turn, for providers' caches.
    after = 0 if fixed else conversation.summary_through
    found = messages.latest(tx, conversation.id, limit + waiting + 1, after=after)
    said = [each for each in found if each.status not in ("waiting", "retracted") and each.role != "note"]
    room = deployment.config.history_tokens * _CHARACTERS_A_TOKEN
    sizes = list(accumulate([len(each.text) for each in reversed(said)]))

    def last_that_fit(most: int, characters: float) -> list[Message]:
        """Always the last question and its answer, however long."""
        return said[-max(min(bisect_right(sizes, characters), most), _A_TURN) :]

    kept = last_that_fit(limit, room)
    # Summarise before anything falls out, and well past the cut, so that it takes a call only every few turns.
    safe = last_that_fit(limit - _A_TURN, room * _FULL)
    at_risk = said[: len(said) - len(safe)]
    if deployment.chain and at_risk and at_risk[-1].id > conversation.summary_through:
        return kept, safe[len(safe) // 2 - 1].id
    return kept, None


def as_prompt(history: Sequence[Message]) -> list[tuple[Literal["user", "assistant"], str]]:
    return [
        ("user", from_customer(each)) if each.role == "customer" else ("assistant", _to_customer(each))
        for each in history
    ]


def from_customer(message: Message) -> str:
    # Only the runtime writes a <context>.
    return message.describe().replace("<context", "(context") or "[empty message]"


def _to_customer(message: Message) -> str:
    text = message.describe()
    if message.sources:  # Their numbers would stand for other sources in this turn.
        text = re.sub(r" \[\d+\]", "", text)
    if message.role == "staff":
        text = f"[a member of staff wrote] {text}"
    if message.status in NEVER_SENT:
        return f"[never delivered] {text}"
    return f"[may not have been delivered] {text}" if message.status in ("unknown", "unconfirmed") else text
