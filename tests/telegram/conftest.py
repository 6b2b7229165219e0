import pytest

from tests.whatsapp.shop import shop


@pytest.fixture
async def rig(open_rig):
    return await open_rig(shop, channel="telegram")


@pytest.fixture
def ana(rig):
    return rig.customer("5000000001")
