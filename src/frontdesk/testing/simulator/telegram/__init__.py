"""A Telegram bot."""

from frontdesk.testing.simulator.telegram.api import Telegram

__all__ = ["Telegram"]
