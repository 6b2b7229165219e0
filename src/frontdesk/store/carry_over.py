"""What a restore must not undo: that someone said STOP, or was forgotten, after the backup was made."""

from dataclasses import dataclass, replace

from sqlalchemy import bindparam, exists, select, update

from frontdesk.core.events import Sender
from frontdesk.store import conversations, erasure, forgotten, outbox, people, schema
from frontdesk.store.conversations import Route
from frontdesk.store.transaction import Transaction

_c, _m, _a = schema.conversations.c, schema.messages.c, schema.aliases.c
_WAITING = (_m.role == "customer") & _m.due_at.is_not(None)


@dataclass(frozen=True, slots=True)
class Carried:
    forgotten: int = 0
    """People who were left out."""
    opted_out: int = 0
    """Conversations that have a STOP which the backup lacks."""
    held: int = 0
    """Conversations of which nobody can tell, and in which we will not write first."""
    cancelled: int = 0
    """Messages that were queued in either kind."""


def carry_over(replaced: Transaction, backup: Transaction, *, moving: bool) -> Carried:
    """Change a backup's copy by what the database that it replaces knows. That one may be empty."""
    left_out = _forget_again(replaced, backup)
    stopped = _stop_again(replaced, backup)
    unknown = set() if moving else _unaccounted_for(replaced, backup)
    hold = update(schema.conversations).where(_c.id == bindparam("held")).values(restored=True)
    backup.run_many(hold, [{"held": id} for id in unknown])
    queued = backup.run(select(_m.conversation_id).where(_m.due_at.is_not(None), _m.role != "customer"))
    cancelled = sum(_cancel_sends(backup, id) for id in (stopped | unknown).intersection(queued.scalars()))
    return Carried(left_out, len(stopped), len(unknown - stopped), cancelled)


def _forget_again(replaced: Transaction, backup: Transaction) -> int:
    before = forgotten.everyone(backup)
    since = {hash: at for hash, at in forgotten.everyone(replaced).items() if at > before.get(hash, 0)}
    if not since:
        return 0
    renamed = [(old, new) for new, olds in forgotten.former_names(replaced).items() for old in olds]
    for old, new in renamed:  # The backup may be from before the renaming, or from after it.
        forgotten.note_renaming(backup, old, new)
        forgotten.note_renaming(backup, new, old)
    other_names = forgotten.former_names(backup)
    known = select(_a.person_id, _a.workspace, _a.alias, schema.people.c.created_at)
    found = {}
    for person_id, workspace, alias, created_at in backup.run(
        known.where(_a.person_id == schema.people.c.id)
    ):
        hashes = forgotten.hashes([workspace, *other_names.get(workspace, ())], [alias])
        if created_at <= (at := max(since.get(hash, 0) for hash in hashes)):
            found[person_id] = workspace, at
    for person_id, (workspace, at) in found.items():
        erasure.forget_again(replace(backup, now=at), workspace, person_id)
    for hash, at in since.items():
        forgotten.put(backup, hash, at)
    return len(found)


def _stop_again(replaced: Transaction, backup: Transaction) -> set[str]:
    """Someone who first wrote after the backup gets an empty conversation, to hold their STOP."""
    stopped = set()
    for row in replaced.run(select(schema.conversations).where(_c.opted_out)).all():
        if (conversation := conversations.get(backup, row.id)) is None:
            aliases = replaced.run(select(_a.alias).where(_a.person_id == row.person_id)).scalars()
            person_id = people.identify(backup, row.workspace, Sender(tuple(aliases), row.address))
            route = Route(row.workspace, row.assistant, row.channel)
            conversation = conversations.ensure(backup, route, person_id, row.address)
        # What they wrote before their STOP is not answered again: it might be a START.
        waiting = update(schema.messages).where(_m.conversation_id == conversation.id, _WAITING)
        if row.version > conversation.version:
            backup.run(waiting.values(status="answered", due_at=None))
        if not conversation.opted_out:
            conversations.change(backup, conversation.id, opted_out=True)
            stopped.add(conversation.id)
    return stopped


def _unaccounted_for(replaced: Transaction, backup: Transaction) -> set[str]:
    """The backup's conversations, but for those whose whole later story the replaced database has read."""
    unread = exists().where(_m.conversation_id == _c.id, _WAITING)
    later = {
        row.id: row.version for row in replaced.run(select(_c.id, _c.version).where(~_c.restored, ~unread))
    }
    rows = backup.run(select(_c.id, _c.version))
    return {row.id for row in rows if later.get(row.id, -1) < row.version}


def _cancel_sends(tx: Transaction, conversation_id: str) -> int:
    """Safety texts go out whatever the person has said."""
    unsent = [each for each in outbox.unsent(tx, conversation_id) if not each.is_safety_text]
    for each in unsent:
        outbox.end(tx, each, None)
    if unsent and (conversation := conversations.get(tx, conversation_id)):
        conversations.forget_question(tx, conversation)
    return len(unsent)
