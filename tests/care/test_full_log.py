import errno
import sys
from unittest import mock

from frontdesk.cli import logs
from frontdesk.store import traces
from frontdesk.store.database import StoreError
from tests.engine import rosa


async def test_a_log_that_cannot_be_written_breaks_nothing(open_rig, monkeypatch):
    rig, full = await open_rig(rosa.assistant), OSError(errno.ENOSPC, "No space left on device")
    with mock.patch("logging.basicConfig"), mock.patch("logging.captureWarnings"):
        logs.configure("info")
    page = rig.sim.messenger
    event = page.text("ana", "Hello")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", mock.Mock(write=mock.Mock(side_effect=full)))
        patch.setattr(traces, "first_sight", mock.Mock(side_effect=StoreError("The disk is full")))
        assert await page.post(event) == 503
        sys.stderr.write.assert_called()

    assert await page.post(event) == 200
    await page.wait_for("ana")
