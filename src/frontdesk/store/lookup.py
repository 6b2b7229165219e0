"""Finding a person from whatever an operator has been given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Select, func, select

from frontdesk.core.messages import Person
from frontdesk.store import people as persons
from frontdesk.store.schema import aliases, conversations, people, records
from frontdesk.store.transaction import Transaction

_PHONE = re.compile(r"\+?[\d ().-]{7,}")


@dataclass(frozen=True, slots=True)
class Match:
    person: Person
    workspace: str
    channels: list[str]
    guess: str | None
    """Why it may be them, if what was given is not exactly an id of theirs."""


def find(tx: Transaction, given: str) -> list[Match]:
    """Those who have it as an id. If nobody does, those whose number ends with it or whose records hold it."""
    given = given.strip().replace("\0", "")
    digits = re.sub(r"\D", "", given).lstrip("0") if _PHONE.fullmatch(given) else ""
    found: dict[str, str | None] = {
        id: None for each in _exact(given, digits) for id in tx.run(each).scalars()
    }
    if not found:
        found = dict(_guesses(tx, given, digits if len(digits) >= 7 else ""))
    return [_match(tx, id, guess) for id, guess in found.items()]


def _exact(given: str, digits: str) -> Iterator[Select[str]]:
    c, last = conversations.c, given.rstrip("/").rpartition("/")[2]  # A console address ends with an id.
    yield select(people.c.id).where((people.c.id == last) | (func.lower(people.c.email) == given.lower()))
    yield select(c.person_id).where((c.id == last) | (c.address == given))
    yield select(records.c.owner).join(people, people.c.id == records.c.owner).where(records.c.id == last)
    for id in filter(None, (given, digits and f"+{digits}")):
        ends = func.substr(aliases.c.alias, func.length(aliases.c.alias) - len(id)) == f":{id}"
        yield select(aliases.c.person_id).where((aliases.c.alias == id) | ends)
    if digits:
        yield select(people.c.id).where(people.c.phone == f"+{digits}")


def _guesses(tx: Transaction, given: str, digits: str) -> Iterator[tuple[str, str]]:
    owned = select(records.c.owner, records.c.data).join(people, people.c.id == records.c.owner)
    if digits:
        for id in tx.run(select(people.c.id).where(people.c.phone.endswith(digits))).scalars():
            yield id, "their number ends that way"
        # As it was typed into a form: with any separators, and perhaps without the country.
        pattern = re.compile(r"[ ().-]*".join(digits[-9:]) + r"(?!\d)")
    elif "@" in given:
        pattern = re.compile(rf"(?<![\w.+-]){re.escape(given)}(?!\.?\w)", re.IGNORECASE)
    else:
        return
    for owner, data in tx.run(owned.execution_options(yield_per=1000)):
        if pattern.search(data):
            yield owner, "one of their records holds it"


def _match(tx: Transaction, id: str, guess: str | None) -> Match:
    workspace = tx.run(select(people.c.workspace).where(people.c.id == id)).scalar_one()
    channels = tx.run(select(conversations.c.channel).where(conversations.c.person_id == id)).scalars()
    return Match(persons.get(tx, id), workspace, sorted(channels), guess)
