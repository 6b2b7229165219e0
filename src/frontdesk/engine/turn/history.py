"""How much of a conversation the model is given, and how it reads."""

import re
from bisect import bisect_right
from itertools import accumulate

from frontdesk.core.messages import IN_DOUBT, NEVER_SENT, Message, Role
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.llm.prompts import Spoken
from frontdesk.store import messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.messages import History
from frontdesk.store.transaction import Transaction

MOST_MESSAGES = 300
_WITHOUT_A_MODEL = 20
_CHARACTERS_A_TOKEN = 4
_A_TURN = 2
_FULL = 0.85


def load(tx: Transaction, deployment: Deployment, conversation: Conversation) -> tuple[History, int | None]:
    """The history to use, and the id through which a new summary is needed, if one is."""
    fixed = deployment.assistant.history_messages
    limit = fixed or (MOST_MESSAGES if deployment.model_names else _WITHOUT_A_MODEL)
    # Starting where the summary ends keeps the prompt's prefix the same from turn to turn, for providers' caches.
    found = messages.history(tx, conversation.id, limit + 1, 0 if fixed else conversation.summary_through)
    room = deployment.config.history_tokens * _CHARACTERS_A_TOKEN
    sizes = list(accumulate(reversed(found.lengths())))

    def how_many_fit(most: int, characters: float) -> int:
        """Always the last question and its answer, however long."""
        return max(min(bisect_right(sizes, characters), most), _A_TURN)

    kept = found.last(how_many_fit(limit, room))
    # Summarise before anything falls out, and well past the cut, so that it takes a call only every few turns.
    safe = how_many_fit(limit - _A_TURN, room * _FULL)
    at_risk = len(found) - safe
    if deployment.model_names and at_risk > 0 and found.id_at(at_risk - 1) > conversation.summary_through:
        return kept, found.id_at(at_risk + safe // 2 - 1)
    return kept, None


def as_prompt(history: History) -> list[Spoken]:
    return [
        spoken(each) if isinstance(each, Message) else _as_spoken(*each)
        for each in history.texts_or_messages()
    ]


def spoken(message: Message) -> Spoken:
    return _as_spoken(
        message.role, message.describe() if message.role == "customer" else _to_customer(message)
    )


def _as_spoken(role: Role, text: str) -> Spoken:
    if role != "customer":
        return "assistant", text.strip()
    # Only the runtime writes a <context>.
    return "user", text.strip().replace("<context", "(context") or "[empty message]"


def _to_customer(message: Message) -> str:
    text = message.describe()
    if message.sources:  # Their numbers would stand for other sources in this turn.
        text = re.sub(r" \[\d+\]", "", text)
    if message.role == "staff":
        text = f"[a member of staff wrote] {text}"
    if message.status in NEVER_SENT:
        return f"[never delivered] {text}"
    return f"[may not have been delivered] {text}" if message.status in IN_DOUBT else text
