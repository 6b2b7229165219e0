"""Who is on the other end of a web chat.

A visitor holds a secret that we issued, and sends it in a header. With no cookie, it works inside other sites.
Someone who is signed in sends their session's proof in that header, beside the cookie.
"""

import hmac
import secrets

from fastapi import HTTPException, Request

from frontdesk.channels.payloads import matches
from frontdesk.core.events import Sender
from frontdesk.core.ids import digest
from frontdesk.engine.desk import Desk
from frontdesk.web.accounts import Session

_ACCOUNT = "account."


def issue_secret(desk: Desk) -> str:
    """Signed, so that nothing is stored until the visitor writes."""
    return _signed(desk, secrets.token_hex(16))


def account_secret(session: Session | None, workspace: str) -> str:
    """Empty unless they are signed in to this workspace."""
    return _ACCOUNT + session.csrf if session and session.account.workspace == workspace else ""


def identify(desk: Desk, request: Request, session: Session | None, workspace: str) -> Sender:
    secret = request.headers.get("authorization", "").removeprefix("Bearer ")
    if secret.startswith(_ACCOUNT):
        if not (session and matches(secret, account_secret(session, workspace))):
            raise HTTPException(401, "You are no longer signed in.")
        return session.account.sender
    if not matches(secret, _signed(desk, secret.partition(".")[0])):
        raise HTTPException(401, "This visitor's secret was not issued here.")
    visitor = digest(secret)[:32]
    return Sender((f"web:{visitor}",), f"visitor {visitor[:6]}")


def _signed(desk: Desk, value: str) -> str:
    return f"{value}.{hmac.new(desk.secret.encode(), f'visitor:{value}'.encode(), 'sha256').hexdigest()[:32]}"
