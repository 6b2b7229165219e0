"""What a console page is given. A handler asks for `Staff`, `Admin` or `AnyAccount`, and that is its access check."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Generic, TypeVar
from urllib.parse import quote, unquote, urlencode, urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import FormData

from frontdesk.core.ids import digest
from frontdesk.engine.desk import Desk
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.store import audit, inbox, problems
from frontdesk.store.accounts import Account
from frontdesk.store.problems import Problem
from frontdesk.store.transaction import Transaction
from frontdesk.web import pages
from frontdesk.web.accounts import Posted, Session, SignedIn, read_cookie, set_cookie

T = TypeVar("T")

_LONGEST_FLASH = 400


@dataclass(frozen=True)
class Listing(Generic[T]):
    rows: Sequence[T]
    number: int
    has_more: bool


@dataclass(frozen=True)
class Paging:
    """Fetching one row too many tells whether there is a next page, with no count."""

    number: int
    size: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def limit(self) -> int:
        return self.size + 1

    def of(self, rows: Sequence[T]) -> Listing[T]:
        """Given the rows fetched with `offset` and `limit`."""
        return Listing(rows[: self.size], self.number, len(rows) > self.size)


@dataclass(frozen=True)
class Banner:
    all: list[Problem]

    @property
    def of_assistants(self) -> list[Problem]:
        return [each for each in self.all if not each.conversation_id]

    @property
    def conversations(self) -> int:
        return len({each.conversation_id for each in self.all} - {None})

    @property
    def fingerprint(self) -> str:
        return (
            digest(str([(each.subject, each.title, each.detail) for each in self.all]))[:12]
            if self.all
            else ""
        )


@dataclass(frozen=True)
class Entry:
    """A link in the navigation."""

    label: str
    path: str
    icon: str
    """An id in `static/console/icons.svg`."""
    group: str = ""


@dataclass(frozen=True)
class Visit:
    desk: Desk
    request: Request
    session: Session
    form: FormData
    """What was posted, once it has passed the CSRF check."""

    @property
    def account(self) -> Account:
        return self.session.account

    @property
    def workspace(self) -> str:
        return self.account.workspace

    @cached_property
    def deployments(self) -> Mapping[str, Deployment]:
        """The assistants of this workspace."""
        everyone = self.desk.deployments.items()
        return {name: each for name, each in everyone if each.config.workspace == self.workspace}

    @cached_property
    def lines(self) -> Mapping[str, Line]:
        """The channels of this workspace."""
        return {
            name: line for name, line in self.desk.lines.items() if line.route.workspace == self.workspace
        }

    @property
    def entries(self) -> list[Entry]:
        return [entry for page in self.request.app.state.console_pages for entry in page.entries(self)]

    @property
    def scripted(self) -> bool:
        """Whether our own script asks, and stays on its page."""
        return self.request.headers.get("x-requested-with") == "fetch"

    @property
    def without_alerts(self) -> list[str]:
        """The assistants whose alerts go nowhere."""
        return [name for name, each in self.deployments.items() if not each.alert_urls]

    def needing_staff(self, tx: Transaction) -> tuple[int, Banner]:
        """How many customers are waiting, and the problems that are open."""
        if not self.account.is_staff:
            return 0, Banner([])
        return inbox.count_waiting(tx, self.workspace), Banner(problems.open_for(tx, list(self.deployments)))

    def field(self, name: str) -> str:
        """A posted text."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n").replace("\0", "") if isinstance(value, str) else ""

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").replace("\0", "").strip()

    def paging(self, size: int = 50, name: str = "page") -> Paging:
        number = self.query(name)
        return Paging(max(int(number), 1) if number.isdecimal() and len(number) < 7 else 1, size)

    def url(self, path: str = "", /, **changes: object) -> str:
        """This page, or another, with this one's query and some changes to it. An empty value is left out."""
        query = urlencode(
            {key: value for key, value in {**self.request.query_params, **changes}.items() if value}
        )
        return (path or quote(self.request.url.path)) + (f"?{query}" if query else "")

    async def act(
        self, operation: Callable[[Transaction], T], action: str, subject: str = "", path: str | None = None
    ) -> T:
        """Run a store operation, and put it in the audit trail in the same commit.

        If it raises `FrontdeskError`, nothing is stored and the person is shown why.
        """

        def audited(tx: Transaction) -> T:
            result = operation(tx)
            audit.add(tx, self.workspace, self.account.email, action, subject, path)
            return result

        return await self.desk.store.write(audited)

    async def render(self, template: str, *, status: int = 200, **values: object) -> Response:
        """A template under `templates/console`, which extends `console/layout.html`."""
        entries = self.entries
        here = [each for each in entries if f"{self.request.url.path}/".startswith(f"{each.path}/")]
        flash = "" if self.scripted else unquote(read_cookie(self.request, "flash"))
        waiting, banner = await self.desk.store.read(self.needing_staff)
        shell = {
            "visit": self,
            "language": "en",
            "now": self.desk.clock.now(),
            "entries": entries,
            "current": max(here, key=lambda entry: len(entry.path), default=None),
            "waiting": waiting,
            "problems": banner,
            "flash": flash,
        }
        # In a thread, since compiling a page's templates on its first use can take over 100 ms.
        response = await asyncio.to_thread(
            pages.render, f"console/{template}", status=status, embedded_by=(), **(shell | values)
        )
        if flash:
            set_cookie(self.request, response, "flash", "", 0)
        return response

    def done(self, message: str = "", *, to: str | None = None) -> Response:
        """The answer to a form: show a message, on the page that it came from or on another."""
        if self.scripted and to is None:
            return JSONResponse({"message": message})
        back = urlsplit(self.request.headers.get("referer", "/console"))
        target = to or f"/{back.path.lstrip('/')}?{back.query}".removesuffix("?")
        response = JSONResponse({"location": target}) if self.scripted else RedirectResponse(target, 303)
        if message:
            set_cookie(self.request, response, "flash", quote(message[:_LONGEST_FLASH], safe=""), 60)
        return response


def found(value: T | None) -> T:
    """What is in another workspace gets the same answer as what does not exist."""
    if value is None:
        raise HTTPException(404, "There is nothing here. It may have been removed.")
    return value


def whole_number(text: str) -> int | None:
    """None unless it is one that a database can hold."""
    return int(text) if text.isdecimal() and len(text) < 19 else None


async def _any_account(desk: pages.DeskOf, request: Request, session: SignedIn, form: Posted) -> Visit:
    request.state.visit = visit = Visit(desk, request, session, form)
    if "\0" in "".join(map(str, request.path_params.values())):  # PostgreSQL refuses NUL.
        found(None)
    return visit


AnyAccount = Annotated[Visit, Depends(_any_account)]


async def _staff(visit: AnyAccount) -> Visit:
    if not visit.account.is_staff:
        raise HTTPException(403, "This page is for staff.")
    return visit


Staff = Annotated[Visit, Depends(_staff)]


async def _admin(visit: Staff) -> Visit:
    if visit.account.role != "admin":
        raise HTTPException(403, "This page is for admins.")
    return visit


Admin = Annotated[Visit, Depends(_admin)]
