"""What is left of a forgotten person: a hash of each id, so that a provider cannot bring their words back."""

from collections.abc import Iterable

from sqlalchemy import bindparam, delete, insert, select

from frontdesk.core.ids import digest
from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import forgotten
from frontdesk.store.transaction import Transaction

_THIS = forgotten.c.alias_hash == bindparam("hash")
_THROUGH = Prepared(select(forgotten.c.through).where(_THIS))


def add(tx: Transaction, workspace: str, aliases: Iterable[str], through: float) -> None:
    for hash in _hashes(workspace, aliases):
        tx.run(delete(forgotten).where(_THIS), hash=hash)
        tx.run(insert(forgotten), alias_hash=hash, through=through)


def through(tx: Transaction, workspace: str, aliases: Iterable[str]) -> float:
    """When the person with these aliases was last forgotten, or 0."""
    return max((_THROUGH.value(tx, hash=hash) or 0 for hash in _hashes(workspace, aliases)), default=0)


def _hashes(workspace: str, aliases: Iterable[str]) -> list[str]:
    return [digest(f"{workspace}/{alias}") for alias in aliases]
