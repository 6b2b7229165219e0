"""What a channel can tell us. Each channel parses its provider's payloads into these."""

from dataclasses import dataclass
from typing import Literal

from frontdesk.core.messages import Content

Refusal = Literal["retry", "closed", "permanent", "fault"]
"""Why a provider did not take a message. `retry`: it may later. `closed`: the window has. `permanent`: it
never will. `fault`: it will take nothing until an operator fixes the channel."""


@dataclass(frozen=True, slots=True)
class Sender:
    """A customer, as the provider names them."""

    aliases: tuple[str, ...]
    """Their ids, each with a prefix that makes it unique across channels: `messenger:PAGE:USER`."""
    address: str
    """Where replies go."""
    name: str | None = None
    phone: str | None = None
    email: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Incoming:
    """A message from a customer."""

    sender: Sender
    id: str
    """The same on every redelivery."""
    at: float
    content: Content
    replies_to: str | None = None
    """The provider's id of the message that it quotes."""
    answer: bool = True
    """False to only keep it: it is imported history, or another app has the conversation."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """A message was changed, or with no `text` taken back."""

    sender: Sender
    id: str
    """Names this edit, not the message."""
    message_id: str
    text: str | None
    by_staff: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """News of a message of ours, named by our correlation key, by the provider's id, or by time."""

    sender: Sender
    status: Literal["sent", "delivered", "read", "failed"]
    key: str | None = None
    message_id: str | None = None
    through: float | None = None
    """It holds for everything sent up to this time."""
    error: str | None = None
    refusal: Refusal = "permanent"
    """What kind of failure it was."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StaffEcho:
    """A person at the business wrote to the customer from the provider's own app."""

    sender: Sender
    id: str
    at: float
    content: Content
    may_be_ours: bool = False
    """The provider reports our own sends in the same way, so it counts only if it matches none of them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Presence:
    """A customer did something that needs no answer but opens the window, such as a reaction."""

    sender: Sender
    opens_window_at: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class IdChange:
    """A customer has a new number or id. The sender's aliases are both the old and the new."""

    sender: Sender
    id: str
    given_up: tuple[str, ...] = ()
    """The old aliases that may one day be someone else's."""


Event = Incoming | Edit | Receipt | StaffEcho | Presence | IdChange
