"""Test an assistant through the real engine and server, with only the outside world simulated."""

from frontdesk.testing.clock import MovableClock
from frontdesk.testing.process import ServerProcess
from frontdesk.testing.rig import Customer, Rig

__all__ = ["Customer", "MovableClock", "Rig", "ServerProcess"]
