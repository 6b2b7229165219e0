"""One module per channel: verify, parse, render, send. A channel of your own needs only these names."""

from frontdesk.channels.base import (
    Channel,
    ChannelSettings,
    Outgoing,
    Part,
    Polled,
    Secret,
    SendError,
    advising,
)
from frontdesk.channels.http import Download, DownloadError, Http
from frontdesk.channels.markup import Style, render_markdown, split_text
from frontdesk.channels.pacing import Pacer, Rate
from frontdesk.channels.templates import Template
from frontdesk.core.events import Edit, Event, IdChange, Incoming, Presence, Receipt, Sender, StaffEcho
from frontdesk.core.messages import Content

__all__ = [
    "Channel",
    "ChannelSettings",
    "Content",
    "Download",
    "DownloadError",
    "Edit",
    "Event",
    "Http",
    "IdChange",
    "Incoming",
    "Outgoing",
    "Pacer",
    "Part",
    "Polled",
    "Presence",
    "Rate",
    "Receipt",
    "Secret",
    "SendError",
    "Sender",
    "StaffEcho",
    "Style",
    "Template",
    "advising",
    "render_markdown",
    "split_text",
]
