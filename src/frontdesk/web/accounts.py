"""Signing in and out, and the session behind a request, with the proof that it came from a page of ours."""

import hmac
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData
from yarl import URL

from frontdesk.admin.accounts import SHORTEST_PASSWORD, hash_password, is_right_password, set_password
from frontdesk.channels.payloads import matches
from frontdesk.core.errors import FrontdeskError
from frontdesk.engine.desk import Desk
from frontdesk.store import accounts, audit
from frontdesk.store.accounts import Account
from frontdesk.store.transaction import Transaction
from frontdesk.web.pages import PRIVATE, DeskOf, render
from frontdesk.web.refusals import capped

MAX_FORM_BYTES = 50 * 1024 * 1024

_MAX_SIGN_IN_BYTES = 16 * 1024
_OUR_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter()


@dataclass(frozen=True, slots=True)
class Session:
    account: Account
    token: str

    @property
    def csrf(self) -> str:
        """Our pages hold this and send it back. Another site can make a browser send the cookie, but not this."""
        return hmac.new(self.token.encode(), b"csrf", "sha256").hexdigest()


async def _session(desk: DeskOf, request: Request) -> Session | None:
    token = read_cookie(request, "session")
    account = await desk.store.read(accounts.session_holder, token) if token else None
    return Session(account, token) if account else None


MaybeSession = Annotated[Session | None, Depends(_session)]


async def _signed_in(session: MaybeSession, request: Request) -> Session:
    if session:
        return session
    here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    back = f"?{urlencode({'next': here})}" if request.method == "GET" else ""
    raise HTTPException(303, "Sign in first.", {"Location": f"/sign-in{back}"})


SignedIn = Annotated[Session, Depends(_signed_in)]


async def _posted(session: SignedIn, request: Request) -> AsyncIterator[FormData]:
    if request.method in ("GET", "HEAD"):
        yield FormData()
        return
    refuse_other_sites(request)
    async with capped(request, MAX_FORM_BYTES).form(max_files=50) as form:
        if not matches(str(form.get("csrf", "")), session.csrf):
            raise HTTPException(403, "This form is out of date. Go back, reload the page and try again.")
        yield form


Posted = Annotated[FormData, Depends(_posted)]
"""What a signed-in person posted from one of our pages. Empty for a GET."""


def refuse_other_sites(request: Request) -> None:
    """Browsers say where a request comes from. That also guards the sign-in form, which has no session yet."""
    if site := request.headers.get("sec-fetch-site"):
        ours = site in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        ours = origin in (None, str(request.base_url).rstrip("/"), str(_site(request).origin()))
    if not ours:
        raise HTTPException(403, "This form was sent from another site.")


async def while_signed_in(
    desk: Desk, session: Session, stream: AsyncGenerator[bytes]
) -> AsyncGenerator[bytes]:
    """An event stream that ends with the session, or when the account's role changes."""
    async with aclosing(stream):
        async for chunk in stream:
            if await desk.store.read(accounts.session_holder, session.token) != session.account:
                return
            yield chunk


def read_cookie(request: Request, name: str) -> str:
    return request.cookies.get(_cookie_name(request, name), "")


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    """With `seconds` of 0, this removes the cookie."""
    secure = _is_secure(request)
    response.set_cookie(_cookie_name(request, name), value, seconds, secure=secure, httponly=True)


def _cookie_name(request: Request, name: str) -> str:
    # With the prefix, a browser lets no neighbouring subdomain set it.
    return f"{'__Host-' if _is_secure(request) else ''}frontdesk_{name}"


def _is_secure(request: Request) -> bool:
    return "https" in (request.url.scheme, _site(request).scheme)


def _site(request: Request) -> URL:
    return URL(request.app.state.desk.site_url)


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
    if account := await desk.store.write(accounts.use_link, token):
        return await _enter(desk, request, account, "/")
    if session:
        return RedirectResponse("/", 303)
    problem = "That link has been used, or has expired. Start the demo again for a new one."
    return _page("sign_in.html", problem, 410, next="", email="")


@router.post("/sign-out")
async def sign_out(desk: DeskOf, request: Request, session: SignedIn, form: Posted) -> Response:
    await desk.store.write(accounts.end_session, session.token)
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
    if not await desk.store.write(accounts.may_try_password, email, address):
        raise _NotAdmitted(429, f"Too many attempts. Try again in {accounts.THROTTLE_SECONDS // 60} minutes.")
    right = await is_right_password(password, await desk.store.read(accounts.password_hash, email))
    if not (right and (account := await desk.store.read(accounts.find, email))):
        raise _NotAdmitted(401, "The email or the password is wrong.")
    await desk.store.write(accounts.forgive_attempts, account, address)
    return account


async def _enter(desk: Desk, request: Request, account: Account, next: str) -> Response:
    def begin(tx: Transaction) -> str:
        audit.add(tx, account.workspace, account.email, "signed in")
        return accounts.begin_session(tx, account)

    home = "/console" if account.is_staff else "/"
    response = RedirectResponse(next if _OUR_PATH.fullmatch(next) else home, 303, PRIVATE)
    set_cookie(request, response, "session", await desk.store.write(begin), accounts.LIFETIMES["session"])
    return response


def _page(template: str, problem: str = "", status: int = 200, **values: object) -> Response:
    values |= {"language": "en", "problem": problem, "shortest": SHORTEST_PASSWORD}
    return render(f"accounts/{template}", status=status, embedded_by=(), **values)
