"""Telegram's updates, which are the same by webhook and by polling."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, Field

from frontdesk.channels import (
    Attachment,
    AttachmentKind,
    Content,
    Edit,
    Event,
    Incoming,
    Payload,
    Sender,
    Timestamp,
    each,
    kind_of_file,
    listed,
)

KINDS = ("message", "edited_message", "callback_query")
TAP = "tap:"
"""Begins a tap's id. The rest is the id of its callback query."""

# In order: an animation comes with a copy of itself as a document.
_FILES: dict[str, AttachmentKind] = {
    "animation": "video",
    "video": "video",
    "video_note": "video",
    "voice": "audio",
    "audio": "audio",
    "document": "document",
}
# A message with none of these, and nothing that we read, is a notice such as "pinned a message".
_UNREADABLE = {"checklist", "dice", "game", "invoice", "paid_media", "poll", "rich_message", "story"}
_CONTENT_TYPE = re.compile(r"[\w.+-]{1,100}/[\w.+-]{1,100}", re.ASCII)
_CARD_DETAIL = re.compile(
    r"^(?:\w+\.)?(?:TITLE|ORG|TEL|EMAIL|ADR|URL)\b[^:\n]*:(.+)", re.MULTILINE | re.IGNORECASE
)
_QUOTE_LENGTH = 300


class _Chat(Payload):
    id: int = Field(gt=-(2**63), lt=2**63)
    type: str = "private"
    first_name: str | None = None
    last_name: str | None = None

    @property
    def sender(self) -> Sender:
        """A private chat has its person's id and name, and the id is the same for every bot."""
        return Sender((f"telegram:{self.id}",), str(self.id), _spaced(self.first_name, self.last_name))


class _File(Payload):
    file_id: str
    file_name: str | None = None
    mime_type: str | None = None
    width: int = 0

    def attachment(self, kind: AttachmentKind) -> Attachment:
        content_type = self.mime_type if _CONTENT_TYPE.fullmatch(self.mime_type or "") else None
        kind = kind_of_file(content_type, self.file_name) if kind == "document" else kind
        return Attachment(kind, source=_spaced(self.file_id, content_type), name=self.file_name)


class _Sticker(Payload):
    emoji: str | None = None


class _Location(Payload):
    latitude: float
    longitude: float


class _Venue(Payload):
    title: str | None = None
    address: str | None = None


class _Contact(Payload):
    phone_number: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    vcard: str | None = None

    def __str__(self) -> str:
        details = (listed(*line.strip().split(";")) for line in _CARD_DETAIL.findall(self.vcard or ""))
        return listed(_spaced(self.first_name, self.last_name), self.phone_number, *details) or ""


class _Entity(Payload):
    url: str | None = None


class _Button(Payload):
    text: str
    callback_data: str | None = None


class _Keyboard(Payload):
    inline_keyboard: list[list[_Button]] = Field(default_factory=list)


class _Quote(Payload):
    text: str | None = None


class _Reference(_Quote):
    message_id: int


class _Message(Payload):
    model_config = ConfigDict(extra="allow")

    message_id: int
    chat: _Chat
    date: Timestamp
    text: str | None = None
    caption: str | None = None
    entities: Any = None
    caption_entities: Any = None
    photo: Any = None
    sticker: _Sticker | None = None
    location: _Location | None = None
    venue: _Venue | None = None
    contact: _Contact | None = None
    reply_to_message: _Reference | None = None
    quote: _Quote | None = None
    """The words that were picked out of another message, which may be in another chat."""
    reply_markup: _Keyboard | None = None

    @property
    def words(self) -> str:
        """With the address of any link that is hidden behind them."""
        links = (entity.url for entity in each(_Entity, self.entities or self.caption_entities))
        return _spaced(self.text or self.caption, *links) or ""


class _Tap(Payload):
    id: str
    data: str
    from_: _Chat = Field(alias="from")
    message: _Message | None = None


class _Numbered(Payload):
    update_id: int


class _Update(_Numbered):
    message: _Message | None = None
    edited_message: _Message | None = None
    callback_query: _Tap | None = None


def message_key(bot: str, chat: int, message_id: int) -> str:
    """Telegram's own id is unique only within one bot's chat."""
    return f"{bot}:{chat}:{message_id}"


def offset_after(updates: object) -> int | None:
    """It passes an update that we cannot read too, or that one would come again for ever."""
    return max((update.update_id + 1 for update in each(_Numbered, updates)), default=None)


def read_updates(updates: object, bot: str, now: float) -> Iterator[Event]:
    for update in each(_Update, updates):
        tap = update.callback_query
        message = tap.message if tap else update.message or update.edited_message
        if message and message.chat.type != "private":  # One person's records are not for a group to read.
            continue
        if tap:  # A tap has no time of its own, and the message that comes with it is the one we sent.
            yield Incoming(sender=tap.from_.sender, id=f"{TAP}{tap.id}", at=now, content=_tapped(tap))
        elif message and (event := _event(update, message, bot)):
            yield event


def _event(update: _Update, message: _Message, bot: str) -> Event | None:
    chat, quoted = message.chat, message.reply_to_message
    id = message_key(bot, chat.id, message.message_id)
    if update.message is None:
        # One with no words is a live location moving. Telegram never tells of a deletion.
        edit = Edit(sender=chat.sender, id=f"{id}:edit:{update.update_id}", message_id=id, text=message.words)
        return edit if edit.text else None
    if (content := _content(message)) is None:
        return None
    if words := (message.quote or quoted or _Quote()).text:  # We may not have the message that it quotes.
        content = replace(content, quote=words[:_QUOTE_LENGTH])
    replies_to = message_key(bot, chat.id, quoted.message_id) if quoted and not message.quote else None
    return Incoming(sender=chat.sender, id=id, at=message.date, content=content, replies_to=replies_to)


def _tapped(tap: _Tap) -> Content:
    keyboard = tap.message.reply_markup if tap.message else None
    rows = keyboard.inline_keyboard if keyboard else []
    labels = (button.text for row in rows for button in row if button.callback_data == tap.data)
    return Content(text=next(labels, tap.data), picked=tap.data)


def _content(message: _Message) -> Content | None:
    command, _, argument = (message.text or "").partition(" ")
    if command == "/start":
        # It is Telegram's Start button, so it answers no question and shows no language.
        return Content(text=command, picked="start", referral={"ref": argument} if argument else None)
    words, attachment = message.words, _attachment(message)
    return (
        Content(text=words, attachments=(attachment,) if attachment else ()) if words or attachment else None
    )


def _attachment(message: _Message) -> Attachment | None:
    rest = message.model_extra or {}
    if sizes := list(each(_File, message.photo)):
        return max(sizes, key=lambda size: size.width).attachment("image")
    for field, kind in _FILES.items():
        if field in rest:
            file = next(each(_File, [rest[field]]), None)
            return file.attachment(kind) if file else Attachment("unsupported")
    if message.sticker:
        return Attachment("sticker", name=message.sticker.emoji)
    if place := message.location:
        name = listed(message.venue.title, message.venue.address) if message.venue else None
        return Attachment("location", name=name, latitude=place.latitude, longitude=place.longitude)
    if card := message.contact:
        return Attachment("contact", name=str(card) or None)
    return Attachment("unsupported") if _UNREADABLE & rest.keys() else None


def _spaced(*texts: str | None) -> str | None:
    return " ".join(filter(None, texts)) or None
