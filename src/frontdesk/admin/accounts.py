"""Managing accounts, from the command line or the console. Each change is a store operation, and is audited."""

import re

from frontdesk.core.errors import FrontdeskError
from frontdesk.store import accounts, audit
from frontdesk.store.accounts import Account, Role
from frontdesk.store.transaction import Transaction

_EMAIL = re.compile(r"[^@\s<>,;]{1,64}@[^@\s<>,;]{1,190}")
_LONGEST_NAME = 100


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
