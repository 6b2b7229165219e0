import pytest

from tests.whatsapp.shop import shop


@pytest.fixture(params=["whatsapp", "kapso"])
def channel(request):
    return request.param


@pytest.fixture
async def rig(open_rig, channel):
    """The shop on each of the two channel types in turn."""
    return await open_rig(shop, channel=channel)
