import os
from contextlib import AsyncExitStack

import pytest
import structlog
from hypothesis import settings

from frontdesk.knowledge import embed
from frontdesk.store.database import Store
from frontdesk.testing import Rig
from tests.databases import new_postgres

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("FRONTDESK_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's keys or data."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) or name == "FRONTDESK_DATABASE_URL":
            monkeypatch.delenv(name)
    monkeypatch.setenv("FRONTDESK_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def patience_with_models(monkeypatch):
    """An answer must not depend on how fast this machine fetches or loads a model."""
    monkeypatch.setattr(embed, "MODEL_PATIENCE", 600.0)


@pytest.fixture(autouse=True)
def default_logging():
    """A command that a test runs in this process sets the log's level for good."""
    yield
    structlog.reset_defaults()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Runs a test on both databases. None is the default SQLite file."""
    if request.param == "sqlite":
        yield None
    else:
        with new_postgres() as url:
            yield url


@pytest.fixture
async def store(tmp_path, database_url):
    async with Store(tmp_path / "data", database_url) as store:
        yield store


@pytest.fixture
async def open_rig(tmp_path):
    """Starts a `Rig`, and afterwards checks that no provider had to reject a request."""
    async with AsyncExitStack() as running:
        rigs = []

        async def start(use, **options):
            rigs.append(await running.enter_async_context(Rig(use, tmp_path / "data", **options)))
            return rigs[-1]

        yield start
        assert [rejection for rig in rigs for rejection in rig.sim.rejections] == []
