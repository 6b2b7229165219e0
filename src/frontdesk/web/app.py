"""The web application of an open desk, with its front page, `/healthz` and `/metrics`."""

import asyncio
from pathlib import Path

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import FormData

from frontdesk.channels.payloads import matches
from frontdesk.engine.desk import Desk
from frontdesk.store import counters
from frontdesk.store.database import Store, StoreError
from frontdesk.web import accounts, chat, record_page, widget
from frontdesk.web.accounts import MaybeSession
from frontdesk.web.addresses import Addresses, LimitAddresses
from frontdesk.web.console import routes as console
from frontdesk.web.console.visit import Entry, Visit
from frontdesk.web.pages import PRIVATE, DeskOf, render
from frontdesk.web.refusals import store_failed
from frontdesk.web.webhooks import Webhooks

_PATIENCE_SECONDS = 3

router = APIRouter()


def create_app(desk: Desk, *, demo: bool = False) -> FastAPI:
    app = create_worker_app(desk)
    app.state.demo = demo
    app.state.addresses = Addresses(desk)
    app.state.uploads = asyncio.Semaphore(chat.UPLOADS_IN_MEMORY)
    app.add_middleware(LimitAddresses, addresses=app.state.addresses)
    app.add_middleware(Webhooks, desk=desk, addresses=app.state.addresses)
    app.include_router(router)
    app.include_router(chat.router)
    app.include_router(widget.router)
    app.include_router(record_page.router)
    app.include_router(accounts.router)
    console.install(app)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


def create_worker_app(desk: Desk) -> FastAPI:
    """Only the health check and the metrics."""
    # Telemetry is off, like the access log, because paths hold link tokens.
    app = FastAPI(
        openapi_url=None,
        exception_handlers={StoreError: store_failed},
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.desk = desk
    app.add_api_route("/healthz", Health(desk.store).check, methods=["GET", "HEAD"])
    app.add_api_route("/metrics", metrics)
    return app


class Health:
    """Ready means that a message could be stored now. Checks that come together share one write."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._probe: asyncio.Task[StoreError | None] | None = None

    async def check(self) -> Response:
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._write())
        probe = self._probe
        await asyncio.wait([probe], timeout=_PATIENCE_SECONDS)
        if not probe.done():
            raise StoreError(f"A write took over {_PATIENCE_SECONDS} s")
        if error := probe.result():
            raise error
        return PlainTextResponse("ok", headers=PRIVATE)

    async def _write(self) -> StoreError | None:
        try:
            await self._store.write(counters.add, "health_checks", "ever", 1)
        except StoreError as error:
            return error
        return None


async def metrics(desk: DeskOf, request: Request) -> Response:
    if not (desk.metrics and (token := desk.config.metrics_token)):
        raise HTTPException(404, "Metrics are off. Set metrics_token to turn them on.")
    if not matches(request.headers.get("authorization"), f"Bearer {token.get_secret_value()}"):
        raise HTTPException(401, "The token is missing or wrong.", {"WWW-Authenticate": "Bearer"})
    return Response(await desk.metrics.scrape(), headers=PRIVATE, media_type="text/plain; version=0.0.4")


@router.get("/")
async def home(desk: DeskOf, request: Request, session: MaybeSession) -> Response:
    demo: bool = request.app.state.demo
    if session and not session.account.is_staff:
        entries = Visit(desk, request, session, FormData()).entries
    else:
        entries = [Entry("The console", "/console", "inbox")] if session or demo else []
    chats = [line for line in desk.lines.values() if chat.serves(line)]
    return render("home.html", chats=chats, entries=entries, session=session, demo=demo, language="en")
