"""Meta's webhook bodies for WhatsApp, which Kapso can also pass through."""

from collections.abc import Iterator
from typing import Any

from frontdesk.channels import Event, IdChange, Payload, Sender, each
from frontdesk.channels.meta import entries
from frontdesk.channels.whatsapp.identity import replacement_of, sender_of
from frontdesk.channels.whatsapp.items import Item, Status, from_customer, from_staff, receipt

OBJECT = "whatsapp_business_account"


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
