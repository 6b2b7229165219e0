"""Every rig here runs on both databases. They are migrated once, because that costs more than most tests."""

import shutil
from functools import partial

import pytest

from frontdesk.store import schema
from frontdesk.store.connections import connect
from frontdesk.store.migrate import migrate
from frontdesk.testing.script import Script
from tests.databases import new_postgres
from tests.engine import rosa
from tests.fixtures import OPENAI


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "frontdesk.db"
    engine = connect(f"sqlite:///{path}")
    migrate(engine)
    engine.dispose()
    return path


@pytest.fixture(scope="session")
def migrated_postgres():
    with new_postgres() as url:
        engine = connect(url)
        migrate(engine)
        yield engine
        engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        (tmp_path / "data").mkdir()
        shutil.copy(request.getfixturevalue("migrated_file"), tmp_path / "data")
        return None
    engine = request.getfixturevalue("migrated_postgres")
    with engine.begin() as connection:
        connection.exec_driver_sql(";".join(f"DELETE FROM {name}" for name in schema.metadata.tables))
    return engine.url.render_as_string(hide_password=False)


@pytest.fixture
def open_rig(database_url, open_rig):
    return partial(open_rig, database_url=database_url)


@pytest.fixture
async def rig(open_rig):
    """Rosa's, with a model that repeats what it is told."""
    rig = await open_rig(rosa.assistant, model=OPENAI)
    rig.sim.model.script = Script(then=rosa.echo)
    return rig


@pytest.fixture
def ana(rig):
    return rig.customer("ana")
