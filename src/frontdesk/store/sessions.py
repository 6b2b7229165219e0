"""Sessions, one-time sign-in links, and the attempts that throttle guessing. Only a token's hash is kept."""

import secrets
from typing import Literal

from sqlalchemy import bindparam, delete, insert, select

from frontdesk.core.clock import DAY, MINUTE
from frontdesk.core.ids import digest
from frontdesk.store import accounts, counters, schema
from frontdesk.store.accounts import Account
from frontdesk.store.schema import sessions, sign_in_attempts
from frontdesk.store.transaction import Transaction

Kind = Literal["session", "link"]

LIFETIMES: dict[Kind, int] = {"session": 14 * DAY, "link": DAY}
THROTTLE_SECONDS = 15 * MINUTE
# One stranger cannot lock an account's owner out, and many together still get few guesses.
_TRIES_OF_PAIR, _TRIES_FROM_ADDRESS, _TRIES_OF_EMAIL = 5, 30, 50

_s, _t = sessions.c, sign_in_attempts.c
_HOLDER = accounts.ALL.join(sessions, _s.account_id == schema.accounts.c.id).where(
    _s.token_hash == bindparam("hash"), _s.kind == bindparam("of_kind"), _s.expires_at > bindparam("now")
)


def begin(tx: Transaction, account: Account, kind: Kind = "session") -> str:
    tx.run(delete(sessions).where(_s.expires_at <= tx.now))
    token = secrets.token_urlsafe(32)
    row = {"account_id": account.id, "kind": kind, "expires_at": tx.now + LIFETIMES[kind]}
    tx.run(insert(sessions), token_hash=digest(token), **row)
    return token


def holder(tx: Transaction, token: str, kind: Kind = "session") -> Account | None:
    row = tx.run(_HOLDER, hash=digest(token), of_kind=kind, now=tx.now).first()
    return Account(*row) if row else None


def end(tx: Transaction, token: str) -> bool:
    return tx.run(delete(sessions).where(_s.token_hash == digest(token))).rowcount == 1


def use_link(tx: Transaction, token: str) -> Account | None:
    account = holder(tx, token, "link")
    return account if account and end(tx, token) else None


def may_try(tx: Transaction, email: str, address: str) -> bool:
    """Counts the attempt before the password is checked, so that guesses sent together are counted too."""
    counters.add(tx, "sign_in_attempts", "ever", 1)  # The row's lock makes attempts take turns.
    tx.run(delete(sign_in_attempts).where(_t.created_at <= tx.now - THROTTLE_SECONDS))
    # People type passwords into the email field.
    email_hash = digest(accounts.normal(email))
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


def forgive(tx: Transaction, account: Account, address: str) -> None:
    tx.run(delete(sign_in_attempts).where(_t.email_hash == digest(account.email), _t.address == address))
