import pytest

from tests.whatsapp.shop import shop


@pytest.fixture
def channel():
    return "whatsapp"


@pytest.fixture
async def rig(open_rig, channel):
    return await open_rig(shop, channel=channel)
