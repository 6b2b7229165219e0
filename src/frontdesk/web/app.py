"""The web application of an open desk."""

import asyncio
from pathlib import Path

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from frontdesk.engine.desk import Desk
from frontdesk.store.database import StoreError
from frontdesk.web import chat, home, monitoring, record_page, widget
from frontdesk.web.accounts import pages as account_pages
from frontdesk.web.addresses import Addresses, LimitAddresses
from frontdesk.web.console import routes as console
from frontdesk.web.webhooks import webhook

log = structlog.get_logger()


def create_app(desk: Desk, *, demo: bool = False) -> FastAPI:
    app = FastAPI(openapi_url=None, exception_handlers={StoreError: _store_failed})
    app.state.desk, app.state.demo = desk, demo
    app.state.addresses = Addresses(desk)
    app.state.uploads = asyncio.Semaphore(chat.UPLOADS_IN_MEMORY)
    app.add_middleware(LimitAddresses, addresses=app.state.addresses)
    # A plain route, and the first: it is the busiest, and needs none of FastAPI's parameter handling.
    app.add_route("/webhooks/{name}", webhook, methods=["GET", "POST"])
    monitoring.install(app, desk)
    app.include_router(home.router)
    app.include_router(chat.router)
    app.include_router(widget.router)
    app.include_router(record_page.router)
    app.include_router(account_pages.router)
    console.install(app)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


def create_worker_app(desk: Desk) -> FastAPI:
    """Only the health check and the metrics."""
    app = FastAPI(openapi_url=None, exception_handlers={StoreError: _store_failed})
    app.state.desk = desk
    monitoring.install(app, desk)
    return app


def unavailable(why: str) -> Response:
    return JSONResponse({"detail": f"{why} Try again shortly."}, 503, {"Retry-After": "5"})


async def _store_failed(request: Request, error: Exception) -> Response:
    log.error("store_unavailable", error=str(error))
    return unavailable("The database is not available.")
