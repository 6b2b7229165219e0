"""A WhatsApp business number, reached through Meta or through Kapso."""

from frontdesk.testing.simulator.whatsapp.cloud import WhatsApp
from frontdesk.testing.simulator.whatsapp.kapso import Kapso

__all__ = ["Kapso", "WhatsApp"]
