from functools import partial

import pytest

from tests.leads.common import in_jakarta


@pytest.fixture
def open_sarah(open_rig):
    return partial(open_rig, "leads", channel="whatsapp", start=in_jakarta(10))


@pytest.fixture
async def rig(open_sarah):
    return await open_sarah()
