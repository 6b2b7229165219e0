"""One module per channel: verify, parse, render, send. A channel of your own needs only these names."""

from frontdesk.channels.attachments import about, kind_of_file, listed
from frontdesk.channels.base import (
    BaseUrl,
    Channel,
    ChannelSettings,
    Outgoing,
    Part,
    Polled,
    Secret,
    SendError,
    advising,
)
from frontdesk.channels.choices import as_buttons, numbered
from frontdesk.channels.http import Download, DownloadError, Http, Reply, hosted_by
from frontdesk.channels.markup import Style, length, render_markdown, split_text
from frontdesk.channels.pacing import Pacer, Rate
from frontdesk.channels.payloads import Payload, Timestamp, each, matches, parse_json, plain_values, signature
from frontdesk.channels.templates import Template
from frontdesk.core.clock import DAY, MINUTE, Clock
from frontdesk.core.errors import ConfigError
from frontdesk.core.events import (
    Edit,
    Event,
    IdChange,
    Incoming,
    Presence,
    Receipt,
    Refusal,
    Sender,
    StaffEcho,
)
from frontdesk.core.ids import digest
from frontdesk.core.messages import Attachment, AttachmentKind, Choice, Content, FilledTemplate
from frontdesk.core.mistakes import like

__all__ = [
    "DAY",
    "MINUTE",
    "Attachment",
    "AttachmentKind",
    "BaseUrl",
    "Channel",
    "ChannelSettings",
    "Choice",
    "Clock",
    "ConfigError",
    "Content",
    "Download",
    "DownloadError",
    "Edit",
    "Event",
    "FilledTemplate",
    "Http",
    "IdChange",
    "Incoming",
    "Outgoing",
    "Pacer",
    "Part",
    "Payload",
    "Polled",
    "Presence",
    "Rate",
    "Receipt",
    "Refusal",
    "Reply",
    "Secret",
    "SendError",
    "Sender",
    "StaffEcho",
    "Style",
    "Template",
    "Timestamp",
    "about",
    "advising",
    "as_buttons",
    "digest",
    "each",
    "hosted_by",
    "kind_of_file",
    "length",
    "like",
    "listed",
    "matches",
    "numbered",
    "parse_json",
    "plain_values",
    "render_markdown",
    "signature",
    "split_text",
]
