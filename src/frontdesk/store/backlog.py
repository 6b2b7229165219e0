"""Everything that is due, however it came to be: what a restart, or a lost wake, must not forget."""

from collections.abc import Iterable
from typing import get_args

from sqlalchemy import Select, bindparam, case, func, literal, select, union_all, update

from frontdesk.store.conversations import Route
from frontdesk.store.schema import conversations, jobs, messages, timers
from frontdesk.store.transaction import Lane, Transaction, Wake, Work

_CLOCK_SKEW = 10
_c = conversations.c
_SOURCES = (
    (
        messages,
        case((messages.c.role == "customer", "turn"), (messages.c.urgent, "safety"), else_="send"),
        messages.c.conversation_id,
    ),
    (timers, literal("turn"), timers.c.conversation_id),
    (jobs, literal("job"), jobs.c.id),
)
_DUE: list[Select[str, str, float, str]] = [
    select(lane.label("lane"), id.label("id"), table.c.due_at, table.c.conversation_id).where(
        table.c.due_at.is_not(None), table.c.due_at <= bindparam("until")
    )
    for table, lane, id in _SOURCES
]
_ALL = union_all(*_DUE).subquery()
# An outer join, or after an ANALYZE SQLite would start from every conversation.
_BACKLOG = select(_ALL, _c.workspace, _c.assistant, _c.channel).outerjoin(
    conversations, _c.id == _ALL.c.conversation_id
)


def due(tx: Transaction, routes: Iterable[Route], until: float) -> list[Wake]:
    """The work on these routes that is due by `until`."""
    served = {*routes, (None, None, None)}  # An alert may belong to no conversation.
    rows = tx.run(_BACKLOG, until=until)
    return [Wake(Work(lane, id), at) for lane, id, at, _, *route in rows if tuple(route) in served]


def sizes(tx: Transaction) -> dict[str, tuple[int, float]]:
    """For each lane, how much is due now and how many seconds the oldest has been."""
    grouped = select(_ALL.c.lane, func.count(), func.min(_ALL.c.due_at)).group_by(_ALL.c.lane)
    found = {lane: (count, tx.now - oldest) for lane, count, oldest in tx.run(grouped, until=tx.now)}
    return {lane: found.get(lane, (0, 0)) for lane in get_args(Lane)}


_FROM_THE_FUTURE = {
    table: (table.c.due_at > bindparam("after")) & (table.c.created_at > bindparam("after"))
    for table in (messages, jobs)
}
_ANY_FROM_THE_FUTURE = union_all(
    *(select(table.c.due_at).where(it) for table, it in _FROM_THE_FUTURE.items())
)


def is_ahead_of_the_clock(tx: Transaction) -> bool:
    """Whether work was stored at a time that is yet to come, because the clock has been set back since."""
    return tx.run(_ANY_FROM_THE_FUTURE, after=tx.now + _CLOCK_SKEW).first() is not None


def move_to_now(tx: Transaction) -> None:
    """Treat such work as stored now. Timers keep their times, which people were promised."""
    for table, ahead in _FROM_THE_FUTURE.items():
        moved = {"created_at": tx.now, "due_at": table.c.due_at - table.c.created_at + tx.now}
        tx.run(update(table).where(ahead).values(moved), after=tx.now + _CLOCK_SKEW)
