"""Accounts, their sessions and one-time links, and the throttle on guessing. Only a token's hash is kept."""

import secrets
from dataclasses import asdict, dataclass, fields
from typing import Literal

from sqlalchemy import bindparam, delete, insert, select, update

from frontdesk.core.clock import DAY, MINUTE
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.events import Sender
from frontdesk.core.ids import digest, new_id
from frontdesk.store import counters
from frontdesk.store.schema import accounts, conversations, sessions, sign_in_attempts
from frontdesk.store.transaction import Transaction

Role = Literal["admin", "agent", "member"]
"""An `agent` works in the console, and an `admin` also manages it. A `member` has only a chat and their records."""

SessionKind = Literal["session", "link"]

LIFETIMES: dict[SessionKind, int] = {"session": 14 * DAY, "link": DAY}
THROTTLE_SECONDS = 15 * MINUTE
# One stranger cannot lock an account's owner out, and many together still get few guesses.
_TRIES_OF_PAIR, _TRIES_FROM_ADDRESS, _TRIES_OF_EMAIL = 5, 30, 50

_s, _t = sessions.c, sign_in_attempts.c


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
        """The account as a customer. Its alias holds the id, so a new account with an old email inherits nothing."""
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
    return tx.first(Account, ALL.where(_a.email == normal(email)))


def get(tx: Transaction, workspace: str, id: str) -> Account | None:
    return tx.first(Account, ALL.where(_a.id == id, _a.workspace == workspace))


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


_HOLDER = ALL.join(sessions, _s.account_id == _a.id).where(
    _s.token_hash == bindparam("hash"), _s.kind == bindparam("of_kind"), _s.expires_at > bindparam("now")
)


def begin_session(tx: Transaction, account: Account, kind: SessionKind = "session") -> str:
    tx.run(delete(sessions).where(_s.expires_at <= tx.now))
    token = secrets.token_urlsafe(32)
    row = {"account_id": account.id, "kind": kind, "expires_at": tx.now + LIFETIMES[kind]}
    tx.run(insert(sessions), token_hash=digest(token), **row)
    return token


def session_holder(tx: Transaction, token: str, kind: SessionKind = "session") -> Account | None:
    return tx.first(Account, _HOLDER, hash=digest(token), of_kind=kind, now=tx.now)


def end_session(tx: Transaction, token: str) -> bool:
    return tx.run(delete(sessions).where(_s.token_hash == digest(token))).rowcount == 1


def use_link(tx: Transaction, token: str) -> Account | None:
    account = session_holder(tx, token, "link")
    return account if account and end_session(tx, token) else None


def may_try_password(tx: Transaction, email: str, address: str) -> bool:
    """Counts the attempt before the password is checked, so that guesses sent together are counted too."""
    counters.add(tx, "sign_in_attempts", "ever", 1)  # The row's lock makes attempts take turns.
    tx.run(delete(sign_in_attempts).where(_t.created_at <= tx.now - THROTTLE_SECONDS))
    # The email is hashed, because people sometimes type their password in its place.
    email_hash = digest(normal(email))
    of_email, from_address = _t.email_hash == email_hash, _t.address == address
    earlier = tx.run(select(of_email, from_address).where(of_email | from_address)).all()
    if (
        sum(all(row) for row in earlier) >= _TRIES_OF_PAIR
        or sum(row[0] for row in earlier) >= _TRIES_OF_EMAIL
        or sum(row[1] for row in earlier) >= _TRIES_FROM_ADDRESS
    ):
        return False
    tx.run(insert(sign_in_attempts), email_hash=email_hash, address=address, created_at=tx.now)
    return True


def forgive_attempts(tx: Transaction, account: Account, address: str) -> None:
    tx.run(delete(sign_in_attempts).where(_t.email_hash == digest(account.email), _t.address == address))
