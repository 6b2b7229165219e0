"""Channels with no provider: the web chat and the terminal."""

from typing import Annotated

from pydantic import Field

from frontdesk.channels.base import Channel, ChannelSettings


class Local(Channel):
    local = True
    quiet_seconds = 0


class Web(Local):
    class Settings(ChannelSettings):
        allowed_origins: tuple[Annotated[str, Field(pattern=r"^https?://[\w.*-]+(:\d+)?$")], ...] = ()
        """The other sites that may embed the chat, such as `https://shop.example`."""


class Terminal(Local):
    pass
