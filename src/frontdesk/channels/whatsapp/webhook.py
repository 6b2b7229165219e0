"""Meta's webhook bodies for WhatsApp, as events. Kapso passes them through, or wraps the same messages and statuses."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import ConfigDict, Field

from frontdesk.channels import (
    Edit,
    Event,
    IdChange,
    Incoming,
    Payload,
    Presence,
    Receipt,
    Sender,
    StaffEcho,
    Timestamp,
    each,
    plain_values,
)
from frontdesk.channels.meta import entries
from frontdesk.channels.whatsapp.content import Error, content_of, is_notice
from frontdesk.channels.whatsapp.errors import classify

_STATUSES: dict[str, Literal["sent", "delivered", "read", "failed"]] = {
    "sent": "sent",
    "delivered": "delivered",
    "read": "read",
    "played": "read",
    "failed": "failed",
}
# Anchored at the end, because the notice begins with a name that the customer chose.
_ID_CHANGED = re.compile(r" changed from (\S+) to (\S+)$")

OBJECT = "whatsapp_business_account"


class _Revision(Payload):
    original_message_id: str
    message: dict[str, Any] | None = None


class _Reaction(Payload):
    emoji: str | None = None


class _Notice(Payload):
    type: str = ""
    body: str = ""
    wa_id: str | None = None
    new_wa_id: str | None = None
    user_id: str | None = None
    previous_user_id: str | None = None


class Item(Payload):
    """A message, from either side."""

    model_config = ConfigDict(extra="allow")

    id: str
    timestamp: Timestamp
    type: str = "unknown"
    from_: str | None = Field(default=None, alias="from")
    from_user_id: str | None = None
    to: str | None = None
    to_user_id: str | None = None
    group_id: str | None = None
    edit: _Revision | None = None
    revoke: _Revision | None = None
    reaction: _Reaction | None = None
    system: _Notice | None = None

    @property
    def fields(self) -> dict[str, Any]:
        return {**(self.model_extra or {}), "type": self.type}

    @property
    def replies_to(self) -> str | None:
        return (plain_values(self.fields.get("context")) or {}).get("id")


class Status(Payload):
    id: str
    status: str
    recipient_id: str | None = None
    recipient_user_id: str | None = None
    biz_opaque_callback_data: str | None = None
    errors: Any = None


def from_customer(item: Item, sender: Sender | None, *, answer: bool = True) -> Event | None:
    if item.type == "system":
        return _id_change(item, item.system or _Notice())
    if sender is None or item.group_id:  # A reply would go to the member, not to the group.
        return None
    if item.type == "reaction":
        added = item.reaction and item.reaction.emoji
        return Presence(sender=sender, opens_window_at=item.timestamp) if added else None
    if is_notice(item.fields):
        return None
    return _edit(item, sender, by_staff=False) or Incoming(
        sender=sender,
        id=item.id,
        at=item.timestamp,
        content=content_of(item.fields),
        replies_to=item.replies_to,
        answer=answer,
    )


def from_staff(item: Item, customer: Sender | None) -> Event | None:
    if customer is None or item.group_id or item.type == "system" or is_notice(item.fields):
        return None
    return _edit(item, customer, by_staff=True) or StaffEcho(
        sender=customer, id=item.id, at=item.timestamp, content=content_of(item.fields)
    )


def receipt(status: Status, customer: Sender | None) -> Receipt | None:
    if customer is None or status.status not in _STATUSES:
        return None
    reasons = [classify(error.code) for error in each(Error, status.errors)]
    return Receipt(
        sender=customer,
        status=_STATUSES[status.status],
        key=status.biz_opaque_callback_data,
        message_id=status.id,
        error=reasons[0][1] if reasons else None,
        refusal=reasons[0][0] if reasons else "permanent",
    )


def _edit(item: Item, customer: Sender, *, by_staff: bool) -> Edit | None:
    if not (change := item.edit or item.revoke):
        return None
    text = content_of(change.message or {}).text if item.edit else None
    return Edit(
        sender=customer, id=item.id, message_id=change.original_message_id, text=text, by_staff=by_staff
    )


def _id_change(item: Item, notice: _Notice) -> IdChange | None:
    if notice.type not in ("user_changed_number", "user_changed_user_id"):
        return None
    number, told = notice.wa_id or notice.new_wa_id, _ID_CHANGED.search(notice.body)
    previous = notice.previous_user_id or (told[1] if told and told[2] == notice.user_id else None)
    sender = sender_of(number, notice.user_id, item.from_ if number else None, item.from_user_id, previous)
    if sender is None:
        return None
    id = replacement_of(previous) if previous and not number else item.id
    return IdChange(sender=sender, id=id, given_up=number_given_up(item.from_, number))


class _Profile(Payload):
    name: str | None = None


class _Contact(Payload):
    wa_id: str | None = None
    user_id: str | None = None
    profile: _Profile | None = None


class _Ids(Payload):
    previous: str
    current: str


class _IdUpdate(Payload):
    wa_id: str | None = None
    user_id: _Ids


class _Metadata(Payload):
    phone_number_id: str


class _Lists(Payload):
    contacts: Any = None
    messages: Any = None
    statuses: Any = None
    message_echoes: Any = None
    user_id_update: Any = None


class _Value(_Lists):
    metadata: _Metadata
    standby: _Lists | None = None


class _Change(Payload):
    field: str = "messages"
    value: _Value


class _Entry(Payload):
    changes: Any = None


def read_webhook(payload: Any, phone_number_id: str) -> Iterator[Event]:
    for entry in each(_Entry, entries(payload, OBJECT)):
        for change in each(_Change, entry.changes):
            # One app can serve several numbers, and our token is for this one.
            if change.value.metadata.phone_number_id == phone_number_id:
                yield from filter(None, _events(change))


def _events(change: _Change) -> Iterator[Event | None]:
    # The rest, such as `history`, are old chats and contacts from the business's own phone.
    if change.field not in ("messages", "smb_message_echoes", "user_id_update", "standby"):
        return
    # On standby another sender has the conversation, and we only listen.
    ours = change.field != "standby"
    value = change.value.standby or change.value
    contacts = _Contacts(value.contacts)
    for update in each(_IdUpdate, value.user_id_update):
        old, new = update.user_id.previous, update.user_id.current
        if sender := sender_of(update.wa_id, new, old):
            yield IdChange(sender=sender, id=replacement_of(old))
    for item in each(Item, value.messages):
        yield from_customer(item, contacts.named(item.from_, item.from_user_id), answer=ours)
    for item in each(Item, value.message_echoes if ours else None):
        yield from_staff(item, contacts.named(item.to, item.to_user_id))
    for status in each(Status, value.statuses):
        yield receipt(status, contacts.named(status.recipient_id, status.recipient_user_id))


class _Contacts:
    """The people that a change is about. They come in any order, or not at all."""

    def __init__(self, listed: object) -> None:
        self._all = list(each(_Contact, listed))
        self._by_id = {id: one for one in self._all for id in (one.wa_id, one.user_id) if id}

    def named(self, phone: str | None, user_id: str | None) -> Sender | None:
        contact = self._by_id.get(user_id or "") or self._by_id.get(phone or "")
        if not (phone or user_id) and len(self._all) == 1:
            contact = self._all[0]
        contact = contact or _Contact()
        name = contact.profile.name if contact.profile else None
        return sender_of(phone or contact.wa_id, user_id or contact.user_id, name=name)


# Parent ids (`US.ENT.…`) are left out: nothing says that one belongs to only one person.
_USER_ID = re.compile(r"[A-Z]{2}\.[A-Za-z0-9]{1,128}")
_PHONE = re.compile(r"\+?[\d ().-]+", re.ASCII)
# Mobile numbers in Mexico and Brazil come both with and without one extra digit.
_EXTRA_DIGIT = re.compile(r"(?<=^52)1(?=\d{10}$)|(?<=^55\d\d)9(?=[6-9]\d{7}$)")


def sender_of(*ids: str | None, name: str | None = None) -> Sender | None:
    """The person to whom the provider gives all these numbers and ids. Replies go to the first number."""
    phones = [digits for id in ids if (digits := _digits(id))]
    user_ids = [id for id in ids if id and is_user_id(id)]
    if not (phones or user_ids):
        return None
    aliases = dict.fromkeys([*(f"whatsapp:{id}" for id in user_ids), *map(_phone_alias, phones)])
    return Sender(tuple(aliases), (phones or user_ids)[0], name or None, f"+{phones[0]}" if phones else None)


def number_given_up(old: str | None, new: str | None) -> tuple[str, ...]:
    """The alias of a number that its owner has left. A carrier will give it to someone else."""
    before, after = _digits(old), _digits(new)
    return (_phone_alias(before),) if before and after and _phone_alias(before) != _phone_alias(after) else ()


def replacement_of(user_id: str) -> str:
    """Names the event, which two kinds of notice announce. An id is replaced only once."""
    return f"{user_id}:replaced"


def addressed_to(address: str) -> dict[str, str]:
    # Without the plus, Meta may put our own country's code in front.
    return {"recipient": address} if is_user_id(address) else {"to": f"+{address}"}


def is_user_id(id: str) -> bool:
    return _USER_ID.fullmatch(id) is not None


def _digits(id: str | None) -> str:
    return re.sub(r"\D", "", id) if id and _PHONE.fullmatch(id) else ""


def _phone_alias(digits: str) -> str:
    return f"whatsapp:+{_EXTRA_DIGIT.sub('', digits)}"
