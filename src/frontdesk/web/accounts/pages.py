"""Signing in and out, and changing one's password."""

import re

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from frontdesk.admin.accounts import SHORTEST_PASSWORD, hash_password, is_right_password, set_password
from frontdesk.core.errors import FrontdeskError
from frontdesk.engine.desk import Desk
from frontdesk.store import accounts, audit, sessions
from frontdesk.store.accounts import Account
from frontdesk.store.transaction import Transaction
from frontdesk.web.accounts.sessions import MaybeSession, Posted, SignedIn, refuse_other_sites, set_cookie
from frontdesk.web.pages import PRIVATE, DeskOf, render
from frontdesk.web.refusals import capped

_MAX_SIGN_IN_BYTES = 16 * 1024
_OUR_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter()


class _NotAdmitted(FrontdeskError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@router.get("/sign-in")
async def sign_in_page(next: str = "") -> Response:
    return _page("sign_in.html", next=next, email="")


@router.post("/sign-in")
async def sign_in(desk: DeskOf, request: Request) -> Response:
    refuse_other_sites(request)
    async with capped(request, _MAX_SIGN_IN_BYTES).form(max_files=0) as form:
        email, password, next = (str(form.get(name, "")) for name in ("email", "password", "next"))
    try:
        account = await _admit(desk, request, email, password)
    except _NotAdmitted as error:
        return _page("sign_in.html", str(error), error.status, next=next, email=email)
    return await _enter(desk, request, account, next)


@router.get("/sign-in/{token}")
async def use_link(desk: DeskOf, request: Request, session: MaybeSession, token: str) -> Response:
    if account := await desk.store.write(sessions.use_link, token):
        return await _enter(desk, request, account, "/")
    if session:
        return RedirectResponse("/", 303)
    problem = "That link has been used, or has expired. Start the demo again for a new one."
    return _page("sign_in.html", problem, 410, next="", email="")


@router.post("/sign-out")
async def sign_out(desk: DeskOf, request: Request, session: SignedIn, form: Posted) -> Response:
    await desk.store.write(sessions.end, session.token)
    response = RedirectResponse("/sign-in", 303)
    set_cookie(request, response, "session", "", 0)
    return response


@router.get("/account")
async def account_page(session: SignedIn, changed: bool = False) -> Response:
    return _page("account.html", session=session, changed=changed)


@router.post("/account")
async def change_password(desk: DeskOf, request: Request, session: SignedIn, form: Posted) -> Response:
    account = session.account
    try:
        hashed = await hash_password(str(form.get("new", "")))
        await _admit(desk, request, account.email, str(form.get("current", "")))
    except FrontdeskError as error:
        return _page("account.html", str(error), 422, session=session, changed=False)
    await desk.store.write(set_password, account, hashed, by=account.email)
    return await _enter(desk, request, account, "/account?changed=1")


async def _admit(desk: Desk, request: Request, email: str, password: str) -> Account:
    address = request.client.host if request.client else ""
    if not await desk.store.write(sessions.may_try, email, address):
        raise _NotAdmitted(429, f"Too many attempts. Try again in {sessions.THROTTLE_SECONDS // 60} minutes.")
    right = await is_right_password(password, await desk.store.read(accounts.password_hash, email))
    if not (right and (account := await desk.store.read(accounts.find, email))):
        raise _NotAdmitted(401, "The email or the password is wrong.")
    await desk.store.write(sessions.forgive, account, address)
    return account


async def _enter(desk: Desk, request: Request, account: Account, next: str) -> Response:
    def begin(tx: Transaction) -> str:
        audit.add(tx, account.workspace, account.email, "signed in")
        return sessions.begin(tx, account)

    home = "/console" if account.is_staff else "/"
    response = RedirectResponse(next if _OUR_PATH.fullmatch(next) else home, 303, PRIVATE)
    set_cookie(request, response, "session", await desk.store.write(begin), sessions.LIFETIMES["session"])
    return response


def _page(template: str, problem: str = "", status: int = 200, **values: object) -> Response:
    values |= {"language": "en", "problem": problem, "shortest": SHORTEST_PASSWORD}
    return render(f"accounts/{template}", status=status, embedded_by=(), **values)
