"""The banner of open problems."""

from collections.abc import Collection
from dataclasses import dataclass

from frontdesk.core.ids import digest
from frontdesk.store import problems
from frontdesk.store.problems import Problem
from frontdesk.store.transaction import Transaction


@dataclass(frozen=True)
class Banner:
    all: list[Problem]

    @classmethod
    def load(cls, tx: Transaction, assistants: Collection[str]) -> "Banner":
        return cls(problems.open_for(tx, assistants))

    @property
    def of_assistants(self) -> list[Problem]:
        return [each for each in self.all if not each.conversation_id]

    @property
    def conversations(self) -> int:
        return len({each.conversation_id for each in self.all} - {None})

    @property
    def fingerprint(self) -> str:
        return (
            digest(str([(each.subject, each.title, each.detail) for each in self.all]))[:12]
            if self.all
            else ""
        )
