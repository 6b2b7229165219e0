"""A loopback stand-in for outside services, which rejects what they reject and fails on request."""

from frontdesk.testing.script import Fail, Hang
from frontdesk.testing.simulator.provider import Provider, Sent
from frontdesk.testing.simulator.server import Simulator
from frontdesk.testing.simulator.service import (
    AcceptThenDrop,
    AcceptThenHang,
    Drop,
    Rejected,
    Service,
    json_response,
)

__all__ = [
    "AcceptThenDrop",
    "AcceptThenHang",
    "Drop",
    "Fail",
    "Hang",
    "Provider",
    "Rejected",
    "Sent",
    "Service",
    "Simulator",
    "json_response",
]
