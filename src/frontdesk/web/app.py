"""The web application of an open desk."""

from pathlib import Path

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from frontdesk.engine.desk import Desk
from frontdesk.store import facts
from frontdesk.store.database import StoreError
from frontdesk.web import chat, home, record_page, widget
from frontdesk.web.accounts import pages as account_pages
from frontdesk.web.console import routes as console
from frontdesk.web.pages import DeskOf
from frontdesk.web.webhooks import webhook

log = structlog.get_logger()


def create_app(desk: Desk, *, demo: bool = False) -> FastAPI:
    app = FastAPI(openapi_url=None, exception_handlers={StoreError: _unavailable})
    app.state.desk, app.state.demo = desk, demo
    # A plain route, and the first: it is the busiest, and needs none of FastAPI's parameter handling.
    app.add_route("/webhooks/{name}", webhook, methods=["GET", "POST"])
    app.add_api_route("/healthz", _health)
    app.include_router(home.router)
    app.include_router(chat.router)
    app.include_router(widget.router)
    app.include_router(record_page.router)
    app.include_router(account_pages.router)
    console.install(app)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


async def _health(desk: DeskOf) -> Response:
    await desk.store.read(facts.get, "secret")
    return PlainTextResponse("ok")


async def _unavailable(request: Request, error: Exception) -> Response:
    log.error("store_unavailable", error=str(error))
    return JSONResponse(
        {"detail": "The database is not available. Try again shortly."}, 503, {"Retry-After": "5"}
    )
