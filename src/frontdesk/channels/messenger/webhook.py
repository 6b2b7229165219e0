"""Messenger's webhook bodies."""

from collections.abc import Iterator
from typing import Any

from frontdesk.channels import (
    Attachment,
    Content,
    Edit,
    Event,
    Incoming,
    Payload,
    Presence,
    Receipt,
    Sender,
    StaffEcho,
    about,
    digest,
    each,
    kind_of_file,
    listed,
    plain_values,
)
from frontdesk.channels.meta import entries

# Meta's pages give the id of its own inbox app both with and without the last digit.
_PAGE_INBOX = {"263902037430900", "26390203743090"}
_THUMBS_UP = {"369239263222822", "369239343222814", "369239383222810"}
SOUND = "sound "
"""Begins the source of a recording. The rest is its URL."""


class _Party(Payload):
    id: str


class _Coordinates(Payload):
    lat: float
    long: float


class _Product(Payload):
    id: str | None = None
    retailer_id: str | None = None
    title: str | None = None
    subtitle: str | None = None
    """Its price."""

    def __str__(self) -> str:
        return listed(self.retailer_id or self.id, self.title, self.subtitle) or ""


class _Products(Payload):
    elements: Any = None


class _Ad(Payload):
    ad_title: str | None = None


class _Referral(Payload):
    product: _Product | None = None
    ads_context_data: _Ad | None = None


class _Detail(Payload):
    url: str | None = None
    title: str | None = None
    sticker_id: str | None = None
    coordinates: _Coordinates | None = None
    product: _Products | None = None


class _Attachment(Payload):
    type: str
    title: str | None = None
    url: str | None = None
    payload: _Detail | str | None = None

    @property
    def detail(self) -> _Detail:
        return self.payload if isinstance(self.payload, _Detail) else _Detail()


class _Button(Payload):
    mid: str | None = None
    title: str | None = None
    payload: str | None = None
    referral: dict[str, Any] | None = None


class _Reference(Payload):
    mid: str | None = None


class _Message(Payload):
    mid: str
    text: str | None = None
    attachments: Any = None
    quick_reply: _Button | None = None
    reply_to: _Reference | None = None
    referral: dict[str, Any] | None = None
    is_echo: bool = False
    is_deleted: bool = False
    admin_text: Any = None
    app_id: str | None = None
    metadata: str | None = None


class _Edit(Payload):
    mid: str
    text: str
    num_edit: str = ""


class _Watermark(Payload):
    watermark: float


class _Item(Payload):
    sender: _Party
    recipient: _Party
    timestamp: float
    message: _Message | None = None
    postback: _Button | None = None
    message_edit: _Edit | None = None
    delivery: _Watermark | None = None
    read: _Watermark | None = None
    reaction: dict[str, Any] | None = None
    referral: dict[str, Any] | None = None


class _Entry(Payload):
    id: str
    messaging: Any = None
    standby: Any = None


def read_webhook(payload: Any, page_id: str) -> Iterator[Event]:
    for entry in each(_Entry, entries(payload, "page")):
        if entry.id != page_id:  # One app can serve several Pages, and our token is for this one.
            continue
        # On standby another app has the conversation, and we only listen.
        for items, answer in ((entry.messaging, True), (entry.standby, False)):
            yield from filter(None, (_event(item, page_id, answer) for item in each(_Item, items)))


def _event(item: _Item, page_id: str, answer: bool) -> Event | None:
    message, at = item.message, item.timestamp / 1000
    customer = (item.recipient if message and message.is_echo else item.sender).id
    sender = Sender((f"messenger:{page_id}:{customer}",), customer)
    if message and message.is_echo:
        if message.app_id in _PAGE_INBOX:
            return StaffEcho(sender=sender, id=message.mid, at=at, content=_content(message))
        # Any other echo is ours or another app's. Neither is a person.
        return Receipt(sender=sender, status="sent", key=message.metadata, message_id=message.mid)
    if message and message.is_deleted:
        return Edit(sender=sender, id=f"{message.mid}:deleted", message_id=message.mid, text=None)
    if message and not message.admin_text:
        quoted = message.reply_to.mid if message.reply_to else None
        return Incoming(
            sender=sender, id=message.mid, at=at, content=_content(message), replies_to=quoted, answer=answer
        )
    if button := item.postback:
        id = button.mid or digest(f"{customer}:{item.timestamp}:{button.payload}")
        content = Content(
            text=button.title or button.payload or "",
            picked=button.payload,
            about=_about(button.referral),
            referral=plain_values(button.referral),
        )
        return Incoming(sender=sender, id=id, at=at, content=content, answer=answer)
    if edit := item.message_edit:
        return Edit(
            sender=sender, id=f"{edit.mid}:edit:{edit.num_edit or at}", message_id=edit.mid, text=edit.text
        )
    if mark := item.read or item.delivery:
        return Receipt(
            sender=sender, status="read" if item.read else "delivered", through=mark.watermark / 1000
        )
    if item.referral or (item.reaction and item.reaction.get("action") == "react"):
        return Presence(sender=sender, opens_window_at=at)
    return None


def _content(message: _Message) -> Content:
    texts, attachments = [message.text or ""], []
    products: list[_Product] = []
    for item in each(_Attachment, message.attachments):
        detail = item.detail
        if item.type == "sticker" or detail.sticker_id:
            sticker = Attachment("sticker", name="thumbs up" if detail.sticker_id in _THUMBS_UP else None)
            attachments += [] if sticker in attachments else [sticker]  # It can come in two forms at once.
        elif detail.coordinates:
            attachments.append(
                Attachment("location", latitude=detail.coordinates.lat, longitude=detail.coordinates.long)
            )
        elif file := _file(item.type, detail.url):
            attachments.append(file)
        elif detail.product:
            products += each(_Product, detail.product.elements)
        elif not message.text:  # A shared link, post or reel. With text, it only previews a link in the text.
            texts += [item.title or detail.title or "", item.url or detail.url or ""]
    text = " ".join(filter(None, texts))
    return Content(
        text=text,
        attachments=tuple(attachments if attachments or text or products else [Attachment("unsupported")]),
        picked=message.quick_reply.payload if message.quick_reply else None,
        about=_about(message.referral, *products),
        referral=plain_values(message.referral),
    )


def _file(type: str, url: str | None) -> Attachment | None:
    match type:
        case "file":  # Its name is only in its URL.
            return Attachment(kind_of_file(None, (url or "").partition("?")[0]), source=url)
        case "audio":
            return Attachment(type, source=url and SOUND + url)
        case "image" | "video":
            return Attachment(type, source=url)
    return None


def _about(referral: object, *shared: _Product) -> str | None:
    came_from = next(each(_Referral, [referral or {}]), _Referral())
    return about(
        product=listed(came_from.product, *shared, between="; "),
        ad=came_from.ads_context_data.ad_title if came_from.ads_context_data else None,
    )
