"""For admins: the workspace's accounts, and the audit trail."""

from typing import get_args

from fastapi import APIRouter, Response

from frontdesk.admin.accounts import SHORTEST_PASSWORD, add, hash_password, remove, set_password, set_role
from frontdesk.core.errors import FrontdeskError
from frontdesk.store import accounts, audit
from frontdesk.store.accounts import Account, Role
from frontdesk.web.console.visit import Admin, Entry, Visit, found

ROLES: tuple[Role, ...] = get_args(Role)

router = APIRouter(prefix="/console")


def entries(visit: Visit) -> list[Entry]:
    if visit.account.role != "admin":
        return []
    return [
        Entry("Access", "/console/access", "key", "Manage"),
        Entry("Audit trail", "/console/audit", "history", "Manage"),
    ]


@router.get("/access")
async def list_accounts(visit: Admin) -> Response:
    everyone, paging = await visit.desk.store.read(accounts.listed, visit.workspace), visit.paging()
    listing = paging.of(everyone[paging.offset :])
    return await visit.render("access.html", listing=listing, roles=ROLES, shortest=SHORTEST_PASSWORD)


@router.post("/access")
async def add_account(visit: Admin) -> Response:
    hashed = await hash_password(visit.field("password"))
    email, name, by = visit.field("email"), visit.field("name"), visit.account.email
    account = await visit.desk.store.write(add, visit.workspace, email, _role(visit), name, hashed, by=by)
    return visit.done(f"Added {account.email}.")


@router.post("/access/{account_id}/role")
async def change_role(visit: Admin, account_id: str) -> Response:
    account, role = await _another(visit, account_id), _role(visit)
    await visit.desk.store.write(set_role, account, role, by=visit.account.email)
    return visit.done(f"{account.email} now has the {role} role.")


@router.post("/access/{account_id}/password")
async def change_password(visit: Admin, account_id: str) -> Response:
    account = await _another(visit, account_id)
    hashed = await hash_password(visit.field("password"))
    await visit.desk.store.write(set_password, account, hashed, by=visit.account.email)
    return visit.done(f"{account.email} has a new password, and is signed out everywhere.")


@router.post("/access/{account_id}/remove")
async def remove_account(visit: Admin, account_id: str) -> Response:
    account = await _another(visit, account_id)
    await visit.desk.store.write(remove, account, by=visit.account.email)
    return visit.done(f"Removed {account.email}.")


@router.get("/audit")
async def audit_trail(visit: Admin) -> Response:
    paging, actor = visit.paging(), visit.query("actor")
    rows = await visit.desk.store.read(
        audit.latest, visit.workspace, actor=actor, limit=paging.limit, offset=paging.offset
    )
    return await visit.render("audit.html", listing=paging.of(rows), actor=actor)


async def _another(visit: Visit, account_id: str) -> Account:
    if account_id == visit.account.id:
        raise FrontdeskError("Another admin has to do this, so that you cannot lock yourself out.")
    return found(await visit.desk.store.read(accounts.get, visit.workspace, account_id))


def _role(visit: Visit) -> Role:
    for role in ROLES:
        if role == visit.field("role"):
            return role
    raise FrontdeskError(f"Choose a role: {', '.join(ROLES)}.")
