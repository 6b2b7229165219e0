"""Small named JSON values that belong to the installation, and the leases that are kept as such."""

from typing import Any

from sqlalchemy import bindparam, delete, insert, select, text

from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import facts
from frontdesk.store.transaction import Transaction

_THIS = facts.c.name == bindparam("fact")
_GET = Prepared(select(facts.c.value).where(_THIS))
_REMOVE = delete(facts).where(_THIS)

_LONGEST_LEASE = 60
"""A lease that runs for longer dates from before the clock was set back."""
_LOCK = text(
    "INSERT INTO facts (name, value) VALUES (:name, '{}') ON CONFLICT (name) DO UPDATE SET name = :name"
)


def get(tx: Transaction, name: str) -> Any:
    return _GET.value(tx, fact=name)


def put(tx: Transaction, name: str, value: object) -> None:
    remove(tx, name)
    tx.run(insert(facts), name=name, value=value)


def remove(tx: Transaction, name: str) -> None:
    tx.run(_REMOVE, fact=name)


def setdefault(tx: Transaction, name: str, value: object) -> Any:
    if get(tx, name) is None:
        tx.run(insert(facts), name=name, value=value)
    return get(tx, name)


def hold_lease(tx: Transaction, name: str, holder: str, seconds: float) -> bool:
    """Take or renew a lease, unless another process has it. It lapses after `seconds`, so 0 gives it up."""
    fact = f"lease:{name}"
    tx.run(_LOCK, name=fact)
    lease = get(tx, fact)
    if lease and lease["holder"] != holder and tx.now < lease["until"] <= tx.now + _LONGEST_LEASE:
        return False
    put(tx, fact, {"holder": holder, "until": tx.now + seconds})
    return True
