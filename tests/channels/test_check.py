import pytest

from frontdesk import Assistant
from frontdesk.core.errors import ConfigError


@pytest.mark.parametrize(
    ("type", "key"), [("messenger", "access_token"), ("whatsapp", "access_token"), ("kapso", "api_key")]
)
async def test_a_check_names_the_account_or_the_key_to_fix(open_rig, type, key):
    rig = await open_rig(Assistant(instructions="Help."), channel=type)
    channel = rig.desk.lines["page" if type == "messenger" else type].channel
    assert "Simulated Shop" in await channel.check()

    setattr(rig.sim.providers[type], key, "changed")
    with pytest.raises(ConfigError, match=key):
        await channel.check()
    rig.sim.rejections.clear()
