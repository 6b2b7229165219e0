import pytest

from frontdesk.testing.simulator import Simulator


@pytest.fixture
async def sim(monkeypatch):
    async with Simulator() as sim:
        for name, value in sim.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("GOOGLE_API_KEY", raising=False)
        yield sim
