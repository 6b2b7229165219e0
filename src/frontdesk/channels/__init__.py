"""One module per channel: verify, parse, render, send. A channel of your own needs only these names."""

from frontdesk.channels.base import Channel, ChannelSettings, Outgoing, Part, Secret, SendError
from frontdesk.channels.http import Download, DownloadError, Http
from frontdesk.channels.markup import Style, render_markdown, split_text
from frontdesk.core.events import Edit, Event, Incoming, Presence, Receipt, Sender, StaffEcho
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
    "Incoming",
    "Outgoing",
    "Part",
    "Presence",
    "Receipt",
    "Secret",
    "SendError",
    "Sender",
    "StaffEcho",
    "Style",
    "render_markdown",
    "split_text",
]
