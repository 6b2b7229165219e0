"""The web application of an open desk."""

import asyncio
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from frontdesk.engine.desk import Desk
from frontdesk.store.database import StoreError
from frontdesk.web import chat, home, monitoring, record_page, widget
from frontdesk.web.accounts import pages as account_pages
from frontdesk.web.addresses import Addresses, LimitAddresses
from frontdesk.web.console import routes as console
from frontdesk.web.refusals import store_failed
from frontdesk.web.webhooks import Webhooks


def create_app(desk: Desk, *, demo: bool = False) -> FastAPI:
    app = create_worker_app(desk)
    app.state.demo = demo
    app.state.addresses = Addresses(desk)
    app.state.uploads = asyncio.Semaphore(chat.UPLOADS_IN_MEMORY)
    app.add_middleware(LimitAddresses, addresses=app.state.addresses)
    app.add_middleware(Webhooks, desk=desk, addresses=app.state.addresses)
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
    # No telemetry, as no access log: paths hold link tokens.
    app = FastAPI(
        openapi_url=None,
        exception_handlers={StoreError: store_failed},
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.desk = desk
    monitoring.install(app, desk)
    return app
