"""Test an assistant through the real engine and server, with only the outside world simulated."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["ChannelContract", "ChatContract", "Customer", "MovableClock", "Rig", "ServerProcess"]
_MODULES = {
    "ChannelContract": "contract",
    "ChatContract": "contract",
    "MovableClock": "clock",
    "ServerProcess": "process",
}

if TYPE_CHECKING:
    from frontdesk.testing.clock import MovableClock
    from frontdesk.testing.contract import ChannelContract, ChatContract
    from frontdesk.testing.process import ServerProcess
    from frontdesk.testing.rig import Customer, Rig
else:

    def __getattr__(name):
        # On first use, so that `frontdesk test` does not wait for the web server.
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module(f"frontdesk.testing.{_MODULES.get(name, 'rig')}"), name)
