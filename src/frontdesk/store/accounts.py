"""Accounts: who may sign in, and as what."""

from dataclasses import asdict, dataclass, fields
from typing import Literal

from sqlalchemy import delete, insert, select, update

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.events import Sender
from frontdesk.core.ids import new_id
from frontdesk.store.schema import accounts, conversations, sessions
from frontdesk.store.transaction import Transaction

Role = Literal["admin", "agent", "member"]
"""An `agent` works in the console, and an `admin` also manages it. A `member` has only a chat and their records."""


@dataclass(frozen=True, slots=True)
class Account:
    id: str
    workspace: str
    email: str
    role: Role
    name: str | None
    created_at: float

    @property
    def is_staff(self) -> bool:
        return self.role != "member"

    @property
    def sender(self) -> Sender:
        """Them as a customer. The alias holds the id, so a new account with an old email inherits nothing."""
        return Sender((f"account:{self.id}",), self.email, name=self.name, email=self.email)


_a = accounts.c
ALL = select(*(_a[field.name] for field in fields(Account)))


def add(
    tx: Transaction, workspace: str, email: str, role: Role, name: str | None, password_hash: str | None
) -> Account:
    if find(tx, email):
        raise FrontdeskError(f"{normal(email)} already has an account.")
    account = Account(new_id(), workspace, normal(email), role, name, tx.now)
    tx.run(insert(accounts), **asdict(account), password_hash=password_hash)
    return account


def normal(email: str) -> str:
    return email.strip().lower()


def find(tx: Transaction, email: str) -> Account | None:
    row = tx.run(ALL.where(_a.email == normal(email))).first()
    return Account(*row) if row else None


def get(tx: Transaction, workspace: str, id: str) -> Account | None:
    row = tx.run(ALL.where(_a.id == id, _a.workspace == workspace)).first()
    return Account(*row) if row else None


def named(tx: Transaction, email: str, workspace: str | None = None) -> Account:
    account = find(tx, email)
    if account is None or workspace not in (None, account.workspace):
        within = f" in the workspace {workspace!r}" if workspace else ""
        raise FrontdeskError(f"{email} has no account{within}. To make one: frontdesk account add {email}")
    return account


def listed(tx: Transaction, workspace: str | None = None) -> list[Account]:
    statement = ALL.where(_a.workspace == workspace) if workspace else ALL
    return [Account(*row) for row in tx.run(statement.order_by(_a.workspace, _a.email))]


def password_hash(tx: Transaction, email: str) -> str | None:
    return tx.run(select(_a.password_hash).where(_a.email == normal(email))).scalar()


def set_password(tx: Transaction, account: Account, password_hash: str) -> None:
    """Whoever was signed in with the old password no longer is."""
    tx.run(update(accounts).where(_a.id == account.id).values(password_hash=password_hash))
    tx.run(delete(sessions).where(sessions.c.account_id == account.id))


def set_role(tx: Transaction, account: Account, role: Role) -> None:
    tx.run(update(accounts).where(_a.id == account.id).values(role=role))
    if role == "member":
        _release_claims(tx, account)


def remove(tx: Transaction, account: Account) -> None:
    tx.run(delete(sessions).where(sessions.c.account_id == account.id))
    tx.run(delete(accounts).where(_a.id == account.id))
    _release_claims(tx, account)


def _release_claims(tx: Transaction, account: Account) -> None:
    tx.run(update(conversations).where(conversations.c.claimed_by == account.email).values(claimed_by=None))
