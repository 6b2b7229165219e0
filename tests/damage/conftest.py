import pytest

from tests.console.conftest import visit  # noqa: F401


@pytest.fixture
async def rig(open_rig):
    return await open_rig("damage")


@pytest.fixture
def denise(rig):
    return rig.customer("denise")
