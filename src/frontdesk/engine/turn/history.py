"""How much of a conversation the model is given, and how it reads."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from frontdesk.core.messages import NEVER_SENT, Message, Role, Status
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.llm.prompts import Speaker, Spoken
from frontdesk.store import messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.messages import ID, TEXT, Said
from frontdesk.store.prepared import Values
from frontdesk.store.transaction import Transaction

MOST_MESSAGES = 300
_WITHOUT_A_MODEL = 20
_CHARACTERS_A_TOKEN = 4
_A_TURN = 2
_FULL = 0.85
_IN_DOUBT: tuple[Status, ...] = ("unknown", "unconfirmed")


def load(tx: Transaction, deployment: Deployment, conversation: Conversation) -> tuple[Said, int | None]:
    """The history to use, and the id through which a new summary is needed, if one is."""
    fixed = deployment.assistant.history_messages
    limit = fixed or (MOST_MESSAGES if deployment.chain else _WITHOUT_A_MODEL)
    # Starting where the summary ends keeps the prompt's prefix the same from turn to turn, for providers' caches.
    after = 0 if fixed else conversation.summary_through
    rows = messages.said(tx, conversation.id, limit + 1, after).rows
    room = deployment.config.history_tokens * _CHARACTERS_A_TOKEN
    sizes = list(accumulate(map(len, map(TEXT, reversed(rows)))))

    def last_that_fit(most: int, characters: float) -> Sequence[Values]:
        """Always the last question and its answer, however long."""
        return rows[-max(min(bisect_right(sizes, characters), most), _A_TURN) :]

    kept = Said(last_that_fit(limit, room))
    # Summarise before anything falls out, and well past the cut, so that it takes a call only every few turns.
    safe = last_that_fit(limit - _A_TURN, room * _FULL)
    at_risk = rows[: len(rows) - len(safe)]
    if deployment.chain and at_risk and ID(at_risk[-1]) > conversation.summary_through:
        return kept, ID(safe[len(safe) // 2 - 1])
    return kept, None


def as_prompt(history: Said) -> list[Spoken]:
    """`spoken` of each message, without building the many that are only their text."""
    prompt: list[Spoken] = []
    for row in history.rows:
        _, role, status, text, _, _, _, _, extras = row
        speaker, text = _speaks_plainly(role, status, extras), text.strip()
        if speaker and text and "<context" not in text:
            prompt.append((speaker, text))
        else:
            prompt.append(spoken(messages.from_row(row)))
    return prompt


@lru_cache(256)
def _speaks_plainly(role: Role, status: Status, extras: str | None) -> Speaker | None:
    """Who speaks, if `spoken` would add nothing to such a message's text."""
    plain = role != "staff" and status not in _IN_DOUBT + NEVER_SENT and messages.is_only_text(extras)
    return ("user" if role == "customer" else "assistant") if plain else None


def spoken(message: Message) -> Spoken:
    return (
        ("user", from_customer(message))
        if message.role == "customer"
        else ("assistant", _to_customer(message))
    )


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
    return f"[may not have been delivered] {text}" if message.status in _IN_DOUBT else text
