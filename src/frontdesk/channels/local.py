"""Channels with no provider: the web chat and the terminal."""

from frontdesk.channels.base import Channel, ChannelSettings


class Local(Channel):
    local = True
    quiet_seconds = 0


class Web(Local):
    class Settings(ChannelSettings):
        allowed_origins: tuple[str, ...] = ()
        """The other sites that may embed the chat."""


class Terminal(Local):
    pass
