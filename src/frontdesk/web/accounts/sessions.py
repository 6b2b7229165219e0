"""The session behind a request: its cookie, and the proof that the request came from a page of ours."""

import hmac
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request, Response
from starlette.datastructures import FormData
from yarl import URL

from frontdesk.channels.payloads import matches
from frontdesk.engine.desk import Desk
from frontdesk.store import sessions
from frontdesk.store.accounts import Account
from frontdesk.web.pages import DeskOf
from frontdesk.web.refusals import capped

MAX_FORM_BYTES = 50 * 1024 * 1024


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
    account = await desk.store.read(sessions.holder, token) if token else None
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
            if await desk.store.read(sessions.holder, session.token) != session.account:
                return
            yield chunk


def read_cookie(request: Request, name: str) -> str:
    return request.cookies.get(_cookie_name(request, name), "")


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    """With no `seconds`, removes it."""
    secure = _is_secure(request)
    response.set_cookie(_cookie_name(request, name), value, seconds, secure=secure, httponly=True)


def _cookie_name(request: Request, name: str) -> str:
    # With the prefix, a browser lets no neighbouring subdomain set it.
    return f"{'__Host-' if _is_secure(request) else ''}frontdesk_{name}"


def _is_secure(request: Request) -> bool:
    return "https" in (request.url.scheme, _site(request).scheme)


def _site(request: Request) -> URL:
    return URL(request.app.state.desk.site_url)
