"""Everything that is due, however it came to be: what a restart, or a lost wake, must not forget."""

from collections.abc import Iterable
from typing import get_args

from sqlalchemy import Select, bindparam, case, func, literal, select, union_all

from frontdesk.core.work import Lane, Wake, Work
from frontdesk.store.conversations import Route
from frontdesk.store.schema import conversations, jobs, messages, timers
from frontdesk.store.transaction import Transaction

_c = conversations.c
_SOURCES = (
    (messages, case((messages.c.role == "customer", "turn"), else_="send"), messages.c.conversation_id),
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
    served = set(routes)
    rows = tx.run(_BACKLOG, until=until)
    return [Wake(Work(lane, id), at) for lane, id, at, _, *route in rows if tuple(route) in served]


def sizes(tx: Transaction) -> dict[str, tuple[int, float]]:
    """For each lane, how much is due now and how many seconds the oldest has been."""
    grouped = select(_ALL.c.lane, func.count(), func.min(_ALL.c.due_at)).group_by(_ALL.c.lane)
    found = {lane: (count, tx.now - oldest) for lane, count, oldest in tx.run(grouped, until=tx.now)}
    return {lane: found.get(lane, (0, 0)) for lane in get_args(Lane)}
