import pytest

from frontdesk.testing.script import Script
from tests.engine import rosa
from tests.fixtures import OPENAI


@pytest.fixture
async def rig(open_rig, database_url):
    """Rosa's, on each database, with a model that repeats what it is told."""
    rig = await open_rig(rosa.assistant, model=OPENAI, database_url=database_url)
    rig.sim.model.script = Script(then=rosa.echo)
    return rig


@pytest.fixture
def ana(rig):
    return rig.customer("ana")
