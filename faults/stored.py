"""What the store holds, read with plain SQL. Like the checker, this uses none of Frontdesk's code."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import NullPool, create_engine, text

_QUERIES = {
    "messages": "messages x JOIN conversations c ON c.id = x.conversation_id ORDER BY x.id",
    "turns": "turns x JOIN conversations c ON c.id = x.conversation_id ORDER BY x.started_at",
    "records": "records x JOIN conversations c ON c.person_id = x.owner",
}
_BUSY = """SELECT 1 FROM messages WHERE due_at IS NOT NULL
UNION ALL SELECT 1 FROM jobs WHERE kind = 'alert'
UNION ALL SELECT 1 FROM timers LIMIT 1"""
_SECOND_TURN = """SELECT 1 FROM turns x JOIN conversations c ON c.id = x.conversation_id
WHERE c.address = :customer LIMIT 1 OFFSET 1"""


@dataclass
class Stored:
    """One customer's rows."""

    messages: list = field(default_factory=list)
    turns: list = field(default_factory=list)
    records: list = field(default_factory=list)

    @property
    def conversation_id(self):
        return self.messages[0].conversation_id if self.messages else None

    def by(self, role):
        return [each for each in self.messages if each.role == role]

    @property
    def replies(self):
        """The assistant's messages, safety texts apart."""
        return [each for each in self.by("assistant") if not each.urgent]

    def inputs(self, turn_id):
        return [each for each in self.by("customer") if each.turn_id == turn_id]

    def of_kind(self, kind):
        return [each for each in self.records if each.kind == kind]

    @staticmethod
    def data(record):
        return json.loads(record.data)

    @property
    def tally(self):
        return [word for record in self.of_kind("Tally") for word in self.data(record)["words"]]


def read(url):
    """By customer."""
    found = defaultdict(Stored)
    with create_engine(url, poolclass=NullPool).connect() as connection:
        for name, source in _QUERIES.items():
            for row in connection.execute(text(f"SELECT c.address, x.* FROM {source}")):
                getattr(found[row.address], name).append(row)
    return found


def is_busy(url):
    return _any(url, _BUSY)


def has_had_two_turns(url, customer):
    return _any(url, _SECOND_TURN, customer=customer)


def _any(url, query, **parameters):
    with create_engine(url, poolclass=NullPool).connect() as connection:
        return connection.execute(text(query), parameters).first() is not None
