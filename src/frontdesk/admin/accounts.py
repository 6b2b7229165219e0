"""Managing accounts and their passwords, from the command line or the console. Each change is audited."""

import asyncio
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from pwdlib import PasswordHash

from frontdesk.core.errors import FrontdeskError
from frontdesk.store import accounts, audit
from frontdesk.store.accounts import Account, Role
from frontdesk.store.transaction import Transaction

_EMAIL = re.compile(r"[^@\s<>,;]{1,64}@[^@\s<>,;]{1,190}")
_LONGEST_NAME = 100

SHORTEST_PASSWORD = 10
_LONGEST_PASSWORD = 1024

_hasher = PasswordHash.recommended()
# A hash takes 64 MB, so a crowd at the sign-in page forms a queue.
_thread = ThreadPoolExecutor(1, "passwords")


def check_email(email: str) -> None:
    if not (_EMAIL.fullmatch(email.strip()) and email.strip().isprintable()):
        raise FrontdeskError(f"{email[:80]!r} is not an email address.")


def add(
    tx: Transaction, workspace: str, email: str, role: Role, name: str, password_hash: str, *, by: str
) -> Account:
    check_email(email)
    if len(name) > _LONGEST_NAME:
        raise FrontdeskError(f"A name can have at most {_LONGEST_NAME} characters.")
    account = accounts.add(tx, workspace, email, role, name.strip() or None, password_hash)
    audit.add(tx, workspace, by, f"added the {role}", account.email)
    return account


def set_password(tx: Transaction, account: Account, password_hash: str, *, by: str) -> None:
    accounts.set_password(tx, account, password_hash)
    audit.add(tx, account.workspace, by, "changed the password of", account.email)


def set_role(tx: Transaction, account: Account, role: Role, *, by: str) -> None:
    accounts.set_role(tx, account, role)
    audit.add(tx, account.workspace, by, f"gave the {role} role to", account.email)


def remove(tx: Transaction, account: Account, *, by: str) -> None:
    accounts.remove(tx, account)
    audit.add(tx, account.workspace, by, f"removed the {account.role}", account.email)


async def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= _LONGEST_PASSWORD:
        raise FrontdeskError(
            f"A password needs at least {SHORTEST_PASSWORD} characters, and at most {_LONGEST_PASSWORD}."
        )
    return await asyncio.wrap_future(_thread.submit(_hasher.hash, _normal(password)))


async def is_right_password(password: str, stored: str | None) -> bool:
    """Takes as long with nothing stored, so that the time does not tell who has an account."""
    if stored is None:
        await hash_password("x" * SHORTEST_PASSWORD)
        return False
    return await asyncio.wrap_future(_thread.submit(_hasher.verify, _normal(password), stored))


def _normal(password: str) -> str:
    """Keyboards differ in how they encode an accent."""
    return unicodedata.normalize("NFKC", password)
