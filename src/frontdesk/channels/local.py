"""Channels with no provider: the web chat and the terminal."""

from typing import Annotated

from frontdesk.channels.base import Channel, ChannelSettings
from frontdesk.core.mistakes import like

_Origin = Annotated[
    str, like(r"https?://[\w.*-]+(:\d+)?", 'a site with no path, such as "https://shop.example"')
]


class Local(Channel):
    local = True
    quiet_seconds = 0


class Web(Local):
    class Settings(ChannelSettings):
        allowed_origins: tuple[_Origin, ...] = ()
        """The other sites that may embed the chat, such as `https://shop.example`."""


class Terminal(Local):
    pass
