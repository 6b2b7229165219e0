"""What is left of a forgotten person: a hash of each id, so that a provider cannot bring their words back."""

from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, delete, insert, select

from frontdesk.core.ids import digest
from frontdesk.store import facts
from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import forgotten
from frontdesk.store.transaction import Transaction

_FORMER_NAMES = "former workspaces"
_THIS = forgotten.c.alias_hash == bindparam("hash")
_THROUGH = Prepared(select(forgotten.c.through).where(_THIS))


def add(tx: Transaction, workspace: str, aliases: Iterable[str], through: float) -> None:
    for hash in hashes([workspace], aliases):
        put(tx, hash, through)


def put(tx: Transaction, hash: str, through: float) -> None:
    tx.run(delete(forgotten).where(_THIS), hash=hash)
    tx.run(insert(forgotten), alias_hash=hash, through=through)


def through(tx: Transaction, workspace: str, aliases: Iterable[str], formerly: Sequence[str] = ()) -> float:
    """When the person with these aliases was last forgotten, or 0. `formerly` is from `former_names`."""
    known_as = hashes([workspace, *formerly], aliases)
    return max((_THROUGH.value(tx, hash=hash) or 0 for hash in known_as), default=0)


def everyone(tx: Transaction) -> dict[str, float]:
    return {row.alias_hash: row.through for row in tx.run(select(forgotten))}


def former_names(tx: Transaction) -> dict[str, list[str]]:
    """The earlier names of each renamed workspace. A hash was made with the name in use then, and cannot be redone."""
    return facts.get(tx, _FORMER_NAMES) or {}


def note_renaming(tx: Transaction, old: str, new: str) -> None:
    names = former_names(tx)
    names[new] = sorted({old, *names.get(old, ()), *names.get(new, ())} - {new})
    facts.put(tx, _FORMER_NAMES, names)


def hashes(workspaces: Sequence[str], aliases: Iterable[str]) -> list[str]:
    return [digest(f"{workspace}/{alias}") for alias in aliases for workspace in workspaces]
