"""`frontdesk account`."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from frontdesk.cli.common import ConfigFile, run, store_of

if TYPE_CHECKING:
    from frontdesk.store.transaction import Transaction

T = TypeVar("T")

app = typer.Typer(help="Manage who can sign in.", no_args_is_help=True)

Email = Annotated[str, typer.Argument(metavar="EMAIL")]


@app.command()
def add(
    email: Email,
    role: Annotated[
        Literal["admin", "agent", "member"],
        typer.Option(
            case_sensitive=False,
            help="An agent works in the console, and an admin also manages it. "
            "A member has only a chat and their own records.",
        ),
    ] = "member",
    name: Annotated[str, typer.Option(help="Shown in place of the email.")] = "",
    workspace: Annotated[str | None, typer.Option(help="Needed if your assistants are in several.")] = None,
    config: ConfigFile = None,
) -> None:
    """Add an account. It asks for the password, or reads it from standard input."""
    from frontdesk.admin import accounts
    from frontdesk.store.audit import COMMAND_LINE

    accounts.check_email(email)
    chosen = _workspace(config, workspace)
    hashed = _ask_for_password()
    account = _write(config, lambda tx: accounts.add(tx, chosen, email, role, name, hashed, by=COMMAND_LINE))
    print(f"Added the {role} {account.email} to the workspace {chosen!r}. They can sign in at /sign-in.")
    if role == "member":
        print("A member cannot open the console. For staff, use --role agent or --role admin.")


@app.command("list")
def list_accounts(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False, config: ConfigFile = None
) -> None:
    """List the accounts."""
    from rich.console import Console
    from rich.table import Column, Table

    from frontdesk.store import accounts

    found = _write(config, accounts.listed)
    if as_json:
        print(json.dumps([asdict(each) for each in found], ensure_ascii=False))
    elif not found:
        print("There are no accounts. To make one: frontdesk account add EMAIL --role admin")
    else:
        table = Table(Column("Email", overflow="fold"), "Role", "Workspace", "Name", box=None, pad_edge=False)
        for each in found:
            table.add_row(each.email, each.role, each.workspace, each.name)
        Console(markup=False, emoji=False).print(table)


@app.command()
def password(email: Email, config: ConfigFile = None) -> None:
    """Give an account a new password, and sign it out everywhere."""
    from frontdesk.admin import accounts
    from frontdesk.store.accounts import named
    from frontdesk.store.audit import COMMAND_LINE

    account = _write(config, lambda tx: named(tx, email))
    hashed = _ask_for_password()
    _write(config, lambda tx: accounts.set_password(tx, account, hashed, by=COMMAND_LINE))
    print(f"Changed the password of {account.email}.")


@app.command()
def remove(email: Email, config: ConfigFile = None) -> None:
    """Remove an account, and sign it out everywhere. Its conversations and records are kept."""
    from frontdesk.admin import accounts
    from frontdesk.store.accounts import named
    from frontdesk.store.audit import COMMAND_LINE

    _write(config, lambda tx: accounts.remove(tx, named(tx, email), by=COMMAND_LINE))
    print(f"Removed {email}. A new account with that email will not get this one's records.")


def _workspace(path: Path | None, given: str | None) -> str:
    from frontdesk.config import load_config
    from frontdesk.core.errors import FrontdeskError

    known = sorted({each.workspace for each in load_config(path).assistants.values()}) or ["default"]
    if given is None and len(known) == 1:
        return known[0]
    if given is None or given not in known:
        raise FrontdeskError(f"Choose a --workspace that has an assistant: {', '.join(known)}.")
    return given


def _ask_for_password() -> str:
    """Returns its hash."""
    from frontdesk.admin import accounts

    if sys.stdin.isatty():
        typed = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        typed = sys.stdin.readline().rstrip("\r\n")
    return run(accounts.hash_password(typed))


def _write(path: Path | None, operation: Callable[["Transaction"], T]) -> T:
    async def write() -> T:
        async with store_of(path) as store:
            return await store.write(operation)

    return run(write())
