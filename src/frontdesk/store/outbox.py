"""Messages on their way to the customer. These are all the ways in which one's status changes.

    queued ─start─► sending ─accept─► sent ─advance─► delivered, read
      ▲──────retry──────┤
                        └─doubt─► unknown ─start─► sending

`end` makes any of them failed, cancelled or unconfirmed, and `requeue` makes it queued again.
"""

from dataclasses import dataclass, replace

from sqlalchemy import bindparam, exists, null, select, update

from frontdesk.core.messages import Content, Message, Role, Status
from frontdesk.store.messages import COLUMNS, IN_CONVERSATION, add, change, from_row
from frontdesk.store.prepared import Prepared, Values
from frontdesk.store.schema import messages
from frontdesk.store.transaction import Lane, Transaction


@dataclass(slots=True)
class Delivery:
    message: Message
    due_at: float | None
    is_safety_text: bool
    part: int
    """A long message leaves in parts. This is the one being sent, or the last."""
    parts: int
    attempts: int
    doubts: int
    """How often we could not tell whether a send of this part had arrived."""

    @property
    def lane(self) -> Lane:
        return "safety" if self.is_safety_text else "send"


_m = messages.c
_DELIVERY = select(*COLUMNS, _m.due_at, _m.urgent, _m.part, _m.parts, _m.attempts, _m.doubts).where(
    IN_CONVERSATION, _m.role != "customer"
)
_UNSENT = Prepared(_DELIVERY.where(_m.due_at.is_not(None)))
_BY_ID = Prepared(_DELIVERY.where(_m.id == bindparam("message")))
_BY_EXTERNAL_ID = Prepared(_DELIVERY.where(_m.external_id == bindparam("external")))
_others = messages.alias().c
_NONE_BEHIND = ~exists().where(
    _others.conversation_id == bindparam("conversation"),
    _others.due_at.is_not(None),
    _others.role != "customer",
    _others.id != bindparam("message"),
)
_AS_CLAIMED = (_m.status == "sending") & (_m.parts == 1) & (_m.attempts == 0) & (_m.doubts == 0)
_FINISH = Prepared(
    update(messages)
    .where(_m.id == bindparam("message"), IN_CONVERSATION, _AS_CLAIMED, _NONE_BEHIND)
    .values(status="sent", due_at=null(), error=null())
)
_RECENT = select(_m.id).where(IN_CONVERSATION).order_by(_m.id.desc()).limit(50)


def _from_row(row: Values) -> Delivery:
    return Delivery(from_row(row[: len(COLUMNS)]), *row[len(COLUMNS) :])


def unsent(tx: Transaction, conversation_id: str) -> list[Delivery]:
    """In the order they must leave: safety texts, then the rest as they were written."""
    found = map(_from_row, _UNSENT.rows(tx, conversation=conversation_id))
    return sorted(found, key=lambda delivery: (not delivery.is_safety_text, delivery.message.id))


def finish_if_simple(tx: Transaction, conversation_id: str, message_id: int, external_id: str) -> bool:
    """Mark a message as sent if it left whole, at the first try, with nothing behind it. Nearly all do."""
    return _FINISH.run(tx, conversation=conversation_id, message=message_id, external_id=external_id) == 1


def get(tx: Transaction, conversation_id: str, message_id: int) -> Delivery | None:
    row = _BY_ID.row(tx, conversation=conversation_id, message=message_id)
    return _from_row(row) if row else None


def by_external_id(tx: Transaction, conversation_id: str, external_id: str) -> Delivery | None:
    row = _BY_EXTERNAL_ID.row(tx, conversation=conversation_id, external=external_id)
    return _from_row(row) if row else None


def overtaken(tx: Transaction, conversation_id: str, message_id: int) -> bool:
    """Whether a later message has left, so that sending this one again would put it out of order."""
    later = select(_m.id).where(
        IN_CONVERSATION, _m.id > message_id, _m.role != "customer", _m.sent_at.is_not(None)
    )
    return tx.run(later.limit(1), conversation=conversation_id).first() is not None


def advance_through(
    tx: Transaction, conversation_id: str, through: float, status: Status, *, over: list[Status]
) -> None:
    """Raise the status of the recent messages sent up to a time."""
    recent = update(messages).where(_m.id.in_(_RECENT), _m.sent_at <= through, _m.status.in_(over))
    tx.run(recent.values(status=status), conversation=conversation_id)


def queue(
    tx: Transaction,
    conversation_id: str,
    role: Role,
    content: Content,
    turn_id: str | None,
    *,
    is_safety_text: bool,
) -> int:
    tx.wake("safety" if is_safety_text else "send", conversation_id)
    return add(
        tx, conversation_id, role, "queued", content, due_at=tx.now, turn_id=turn_id, urgent=is_safety_text
    )


def add_as_sent(
    tx: Transaction,
    conversation_id: str,
    role: Role,
    content: Content,
    turn_id: str | None,
    *,
    is_safety_text: bool,
) -> int:
    """A local channel has nothing to send: its customer reads replies from the store."""
    return add(
        tx, conversation_id, role, "sent", content, sent_at=tx.now, turn_id=turn_id, urgent=is_safety_text
    )


def reschedule(tx: Transaction, delivery: Delivery, due_at: float) -> None:
    change(tx, delivery.message.id, due_at=due_at)


def start(tx: Transaction, delivery: Delivery, parts: int) -> None:
    change(tx, delivery.message.id, status="sending", parts=parts, sent_at=tx.now)


def accept(tx: Transaction, delivery: Delivery, external_id: str | None) -> None:
    """The provider has the current part: go on to the next, or be done."""
    if delivery.part + 1 < delivery.parts:
        progress = {
            "status": "queued",
            "due_at": tx.now,
            "part": delivery.part + 1,
            "attempts": 0,
            "doubts": 0,
        }
    else:
        progress = {"status": "sent", "due_at": None}
    change(tx, delivery.message.id, external_id=external_id, error=None, **progress)


def advance(tx: Transaction, delivery: Delivery, status: Status) -> None:
    change(tx, delivery.message.id, status=status)


def retry(tx: Transaction, delivery: Delivery, due_at: float, error: str) -> None:
    change(
        tx, delivery.message.id, status="queued", due_at=due_at, attempts=delivery.attempts + 1, error=error
    )


def doubt(tx: Transaction, delivery: Delivery, due_at: float, error: str) -> None:
    change(tx, delivery.message.id, status="unknown", due_at=due_at, doubts=delivery.doubts + 1, error=error)


def bounce(tx: Transaction, delivery: Delivery, part: int) -> Delivery:
    """The provider says that this part failed, so it is in doubt no longer."""
    part = min(max(part, 0), delivery.parts - 1)  # A provider's receipt may name any part.
    change(tx, delivery.message.id, part=part, doubts=0)
    return replace(delivery, part=part, doubts=0)


def end(tx: Transaction, delivery: Delivery, error: str | None) -> None:
    """It has failed or, with no error, is no longer wanted. Either way, a try that was in doubt may have arrived."""
    under_way = error is None and delivery.message.status == "sending"
    status = "unconfirmed" if delivery.doubts or under_way else "cancelled" if error is None else "failed"
    change(tx, delivery.message.id, status=status, due_at=None, error=error)


def requeue(tx: Transaction, delivery: Delivery, *, from_the_start: bool = False) -> None:
    """Queue it again, with a fresh set of tries."""
    tries = {"attempts": 0, "doubts": min(delivery.doubts, 1), "part": 0 if from_the_start else delivery.part}
    change(tx, delivery.message.id, status="queued", due_at=tx.now, **tries)
