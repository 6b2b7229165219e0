"""Small named JSON values that belong to the installation."""

from typing import Any

from sqlalchemy import bindparam, delete, insert, select

from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import facts
from frontdesk.store.transaction import Transaction

_THIS = facts.c.name == bindparam("fact")
_GET = Prepared(select(facts.c.value).where(_THIS))
_REMOVE = delete(facts).where(_THIS)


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
