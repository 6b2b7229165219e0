"""A row's cells, put together as the fields of a case."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..rules.facts import Facts
from .columns import DECISION, STEPS, Target, choice


@dataclass(frozen=True, slots=True)
class Remark:
    """Something to tell the user about a place in their file."""

    message: str
    sheet: str = ""
    row: int = 0
    column: str = ""

    def __str__(self) -> str:
        places = (self.sheet and f'sheet "{self.sheet}"', f"row {self.row}" if self.row else "")
        place = ", ".join(filter(None, (*places, self.column and f'column "{self.column}"')))
        return f"{place[:1].upper()}{place[1:]}: {self.message}" if place else self.message


@dataclass(frozen=True, slots=True)
class Row:
    sheet: str
    number: int
    facts: Facts
    """Its `model_fields_set` holds the fields that the row gives."""
    columns: frozenset[Target]
    """What its sheet has columns for."""

    def remark(self, message: str) -> Remark:
        return Remark(message, self.sheet, self.number)


class CellError(ValueError):
    def __init__(self, target: Target, message: str) -> None:
        super().__init__(message)
        self.target = target


def assemble(cells: Mapping[Target, Any], warn: Callable[[Target, str], None]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    lists: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for target, value in cells.items():
        if target.part:
            lists[target.field][target.entry][target.part] = value
        else:
            fields[target.field] = value
    for name, entries in lists.items():
        ordered = sorted(entries.items(), key=lambda entry: entry[0].zfill(2))
        fields[name] = [_step(*entry) if name == STEPS else entry[1] for entry in ordered]
    if isinstance(fields.get("is_professional_occupation"), str):
        fields["filing_route"] = fields.pop("is_professional_occupation")
    _read_statuses(fields, warn)
    return fields


def _step(entry: str, parts: dict[str, Any]) -> dict[str, Any]:
    if entry.isdigit() and "method" not in parts:
        raise CellError(Target(STEPS, entry, min(parts)), f"Additional step {entry} has no method.")
    return {"method": entry, **parts}


def _read_statuses(fields: dict[str, Any], warn: Callable[[Target, str], None]) -> None:
    """A status column may hold a stage, progress, DOL's outcome, or a firm's own words."""
    decided = fields.pop(DECISION, None)
    for name in ("progress_status", "case_status"):
        if (text := fields.pop(name, None)) is None:
            continue
        if known := choice(name, text):
            fields[name] = known
        elif outcome := choice("outcome", text):
            if decided:
                fields.setdefault(outcome, decided)
            elif outcome not in fields:
                warn(Target(name), f'The status is "{text}", but the date of that decision is not given.')
                fields.setdefault("case_status", "i140" if "certification" in outcome else "eta9089")
            decided = None
        elif progress := choice("progress_status", text):
            fields.setdefault("progress_status", progress)
        else:
            fields["tags"] = (*fields.get("tags", ()), text)
            warn(Target(name), f'"{text[:60]}" is kept as a tag, and the status follows from the dates.')
    if decided and fields.get("case_status") != "closed":
        raise CellError(Target(DECISION), "The status does not say whether it was certified or denied.")
