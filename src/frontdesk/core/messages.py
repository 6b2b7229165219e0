"""What people and assistants say to each other."""

from dataclasses import dataclass
from typing import Literal

from frontdesk.core.sources import Source

Role = Literal["customer", "assistant", "staff", "note"]
"""A `note` is private to staff."""

Status = Literal[
    # A customer's message.
    "waiting",
    "answered",
    "retracted",
    # A message to the customer.
    "queued",
    "sending",
    "unknown",
    "sent",
    "delivered",
    "read",
    "unconfirmed",
    "failed",
    "cancelled",
]
"""`unknown` is in doubt: a receipt will settle it, or it will be sent again. `unconfirmed` never was settled."""

IN_DOUBT: tuple[Status, ...] = ("unknown", "unconfirmed")
NEVER_SENT: tuple[Status, ...] = ("failed", "cancelled")

AttachmentKind = Literal[
    "image", "video", "audio", "document", "sticker", "location", "contact", "order", "unsupported"
]


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    name: str | None = None
    """As the provider gave it: a hint, not a fact."""
    phone: str | None = None
    email: str | None = None
    """Set only for someone signed in to an account."""


@dataclass(frozen=True, slots=True)
class Choice:
    """A button."""

    id: str
    label: str


@dataclass(frozen=True, slots=True)
class Attachment:
    kind: AttachmentKind
    media_id: str | None = None
    """Our copy of the file. None if there is no file, or it could not be copied."""
    source: str | None = None
    """Where the channel can fetch the file. It moves to the download job on arrival."""
    name: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    transcribed: bool = False
    """It is a voice note, and the message's text is what it says."""
    no_room: bool = False
    """It was not kept, because of the quota on storage."""


@dataclass(frozen=True, slots=True)
class Link:
    """A reference to a record's private page. Its URL is made only when it is sent or shown."""

    record_id: str
    label: str


@dataclass(frozen=True, slots=True)
class FilledTemplate:
    name: str
    language: str
    values: dict[str, str]
    """By blank, in order."""


@dataclass(frozen=True, slots=True)
class Schedule:
    """When a timer's message was meant to leave, and when it is no longer worth sending."""

    due_at: float
    expires_at: float | None = None
    follow_up: bool = False

    def has_expired(self, now: float) -> bool:
        return self.expires_at is not None and now > self.expires_at


# Not frozen only because that takes five times as long to build, and many turns build their whole history.
@dataclass(slots=True, kw_only=True)
class Content:
    text: str = ""
    """Plain from customers and staff, Markdown from assistants."""
    attachments: tuple[Attachment, ...] = ()
    choices: tuple[Choice, ...] = ()
    links: tuple[Link, ...] = ()
    sources: tuple[Source, ...] = ()
    """What the marks [1], [2] in the text stand for."""
    picked: str | None = None
    """The id of the choice that the customer tapped."""
    quote: str | None = None
    """The earlier message that this one replies to."""
    about: str | None = None
    """What else it refers to, in words: a product in the catalog, or the ad that it answers."""
    referral: dict[str, str] | None = None
    """The ad or link that brought the customer."""
    edited: bool = False
    """It is a new wording of the message that it quotes."""
    placeholder: bool = False
    """The provider could not give its content yet, and may send that later under the same id."""
    hazards: tuple[str, ...] = ()
    """The hazards that a customer's message names, or that a safety text answers."""
    suspected: str | None = None
    """The hazard that a customer's message may tell of, until they answer the safety question."""
    language: str | None = None
    author: str | None = None
    """Which member of staff wrote it."""
    proactive: bool = False
    """Sent by a timer, not in answer to the customer."""
    schedule: Schedule | None = None
    template: FilledTemplate | None = None
    """The approved template that carries the text."""


@dataclass(slots=True, kw_only=True)
class Message(Content):
    id: int
    role: Role
    status: Status
    created_at: float
    """When it was stored."""
    sent_at: float | None
    """When the customer wrote it, or when we last tried to send it."""
    external_id: str | None = None
    """The provider's id for it."""
    error: str | None = None
    """Why it was not delivered."""

    def answers(self, question: "Message") -> bool:
        """Whether the provider is known to have taken `question` before this arrived."""
        taken = question.status in ("sent", "delivered", "read")
        return taken and self.id > question.id and self.created_at >= (question.sent_at or 0)

    def describe(self) -> str:
        """The message as one text, with what is not text in brackets."""
        if not (self.quote or self.about or self.attachments):
            return self.text.strip()
        parts = [f"[{'editing' if self.edited else 'replying to'}: {self.quote}]"] if self.quote else []
        parts += [f"[about: {self.about}]"] if self.about else []
        parts += [f"[{_describe(attachment)}]" for attachment in self.attachments]
        return " ".join([*parts, self.text]).strip()


def _describe(attachment: Attachment) -> str:
    if attachment.kind == "location":
        return f"location {attachment.latitude}, {attachment.longitude} {attachment.name or ''}".strip()
    if attachment.transcribed:
        return "voice note, transcribed"
    if attachment.no_room:
        return f"{attachment.kind} that was not saved: there is no room for more files for now"
    if attachment.kind in ("image", "audio") and not attachment.media_id:
        return f"{attachment.kind} that could not be opened"
    return f"{attachment.kind} {attachment.name or ''}".strip()
