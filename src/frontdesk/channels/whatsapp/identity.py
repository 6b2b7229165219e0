"""WhatsApp knows a person by a phone number, by a business-scoped id, or by both."""

import re

from frontdesk.channels import Sender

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
