"""Importing a file of cases: read it, preview what would change, then apply all of it or none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, product
from typing import Any

from pydantic import ValidationError

from frontdesk import FrontdeskError, Records

from .case import IDENTIFIERS, REQUIRED, Case, searchable
from .rules import Facts, label
from .rules.facts import Step
from .sheets import Reading, Remark, Row
from .sheets.columns import LISTS, STEPS

Progress = Callable[[int, int], None]

Pair = tuple[Row, Case | None]
_MARKS = (*IDENTIFIERS, "beneficiary")


@dataclass
class Preview:
    added: list[Case] = field(default_factory=list)
    updated: list[tuple[Case, dict[str, Any]]] = field(default_factory=list)
    """Each stored case, with the new values of the fields that change."""
    unchanged: int = 0
    left_out: list[Remark] = field(default_factory=list)
    """The rows that are about a deleted case."""
    faults: list[Remark] = field(default_factory=list)
    """While there are any, nothing can be imported."""
    warnings: list[Remark] = field(default_factory=list)


def preview(
    reading: Reading,
    stored: Sequence[Case],
    deleted: Sequence[Case],
    *,
    clear_blanks: bool = False,
    progress: Progress = lambda done, total: None,
) -> Preview:
    """What importing would do to an owner's `stored` cases. Cases that are not in the file are left alone.

    Args:
        deleted: Cases that stay deleted. A firm's sheet often still lists them.
        clear_blanks: Let an empty cell erase the stored value, which is otherwise kept.
    """
    result = Preview(faults=list(reading.faults), warnings=list(reading.warnings))
    paired = list(pairs(reading.rows, stored, result.faults))
    gone = _about_deleted([row for row, case in paired if case is None], deleted, result)
    for done, (row, case) in enumerate(paired, 1):
        try:
            if id(row) not in gone:
                _plan(row, case, result, clear_blanks)
        except ValidationError as error:
            result.faults += [row.remark(f"{each['loc'][0]}: {each['msg']}.") for each in error.errors()]
        if done % 500 == 0 or done == len(reading.rows):
            progress(done, len(reading.rows))
    result.faults.sort(key=lambda fault: (fault.sheet, fault.row))
    return result


def apply(planned: Preview, records: Records) -> None:
    """Stage a preview in the `records` that its stored cases were read from."""
    if planned.faults:
        raise FrontdeskError(f"Nothing was imported. {planned.faults[0]}")
    for place, case in enumerate(planned.added):
        planned.added[place] = records.add(case)  # That is a copy, and a large file has no room for both.
    for case, changes in planned.updated:
        records.update(case, **changes)


def _about_deleted(rows: Sequence[Row], deleted: Sequence[Case], result: Preview) -> set[int]:
    """The `id` of each row to leave out. In doubt a row is added, since a case that is missing has no deadlines."""
    if not deleted:
        return set()
    matched = {id(row): case for row, case in pairs(rows, deleted, faults=[])}
    for row in rows:
        if id(row) not in matched:
            result.warnings.append(row.remark("It resembles a case that was deleted, but is added."))
        elif case := matched[id(row)]:
            result.left_out.append(row.remark(f"Left out, because this case was deleted: {case.title}."))
    return {key for key, case in matched.items() if case}


def _plan(row: Row, stored: Case | None, result: Preview, clear_blanks: bool) -> None:
    given = _given(row, stored)
    if stored is None:
        result.added.append(case := _following_dates(Case.model_validate(given)))
    else:
        blanks = {target.field for target in row.columns} & stored.model_fields_set - given.keys()
        blanks = {name for name in blanks if getattr(stored, name) != Facts.model_fields[name].default}
        if clear_blanks:
            given = {name: Facts.model_fields[name].default for name in blanks} | _given(
                row, stored, clear=True
            )
        elif blanks:
            names = ", ".join(map(label, sorted(blanks)))
            result.warnings.append(row.remark(f"Blank in the file, so kept as stored: {names}."))
        case = _following_dates(stored.changed(**given))
        changes = {
            name: getattr(case, name) for name in given if getattr(case, name) != getattr(stored, name)
        }
        if not changes:
            result.unchanged += 1
            return
        result.updated.append((stored, changes))
    result.warnings += map(row.remark, case.concerns)


def _following_dates(case: Case) -> Case:
    """A status that the dates already show is not stored, so that it moves on with them."""
    for field_name, shown in (("case_status", "status"), ("progress_status", "progress")):
        if stated := getattr(case, field_name):
            unstated = case.model_copy(update={field_name: None})
            case = unstated if getattr(unstated, shown) == stated else case
    return case


def _given(row: Row, stored: Case | None, *, clear: bool = False) -> dict[str, Any]:
    """The row's values. A sheet with a column per method leaves the steps that it does not fill in."""
    given = {name: getattr(row.facts, name) for name in row.facts.model_fields_set}
    if stored is None:
        return given
    methods = {target.entry for target in row.columns if target.field == STEPS}
    if (STEPS in given or (clear and methods)) and all(method and not method.isdigit() for method in methods):
        steps: Sequence[Step] = given.get(STEPS, ())
        replaced = methods if clear else {step.method for step in steps}
        merged = (
            *(step for step in stored.additional_recruitment_methods if step.method not in replaced),
            *steps,
        )
        same = set(merged) == set(stored.additional_recruitment_methods)
        given[STEPS] = stored.additional_recruitment_methods if same else merged
    for name in ("rfi_entries", "rfe_entries"):
        # A sheet with columns for one request leaves a second one alone.
        numbers = [int(target.entry or 99) for target in row.columns if target.field == name]
        if name in given or (clear and numbers):
            given[name] = (*given.get(name, ()), *getattr(stored, name)[max(numbers) :])
    return given


def pairs(rows: Sequence[Row], stored: Sequence[Case], faults: list[Remark]) -> Iterator[Pair]:
    """Each row with its stored case, found by a case number or else by its names. Doubts go to `faults`."""
    numbered = {number: case for case in stored for number in _numbers(case)}
    claimed: dict[object, Row] = {}
    by_name: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        numbers = _numbers(row.facts)
        found = {numbered[number].id: numbered[number] for number in numbers if number in numbered}
        earlier = [claimed[key] for key in (*numbers, *found) if claimed.setdefault(key, row) is not row]
        case = next(iter(found.values()), None)
        if earlier:
            faults.append(row.remark(f"Its case number is that of the case in row {earlier[0].number}."))
        elif len(found) > 1:
            faults.append(row.remark("Its case numbers belong to different stored cases."))
        elif case and not set(_names(case)) & set(_names(row.facts)):
            faults.append(row.remark(f"Its case number belongs to another stored case: {case.title}."))
        elif case:
            yield row, case
        else:
            by_name[_names(row.facts)].append(row)
    others: dict[tuple[str, ...], list[Case]] = defaultdict(list)
    for case in stored:
        if case.id not in claimed:
            others[_names(case)].append(case)
    for names, alike in by_name.items():
        yield from _pairs_by_name(alike, others.get(names, []), faults)


def _pairs_by_name(rows: list[Row], cases: list[Case], faults: list[Remark]) -> Iterator[Pair]:
    """Rows and cases of one employer and title. A pair is made only where there is no other choice."""
    if cases:
        given = {name for row in rows for name in row.facts.model_fields_set} - {*REQUIRED, *LISTS}
        unchanged, rows, cases = _pair_off(rows, cases, lambda case: [getattr(case, name) for name in given])
        named, rows, cases = _pair_off(rows, cases, _beneficiary, unique=True)
        yield from (*unchanged, *named)
    marks = {case.id: _marks(case) for case in cases}
    marked: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for id, name in product(marks, _MARKS):
        marked[name, marks[id].get(name)].append(id)
    claims: dict[str, list[Row]] = defaultdict(list)
    doubtful = []
    for row in rows:
        own = _marks(row.facts)
        # Only a case with the same mark, or none of its kind, can fit. One job may have thousands of others.
        options = [(marked[name, mark], marked[name, None]) for name, mark in own.items()]
        likely = chain(*min(options, key=lambda lists: sum(map(len, lists)))) if own else marks
        match list(islice((id for id in likely if _compatible(own, marks[id])), 2)):
            case []:
                yield row, None
            case [id]:
                claims[id].append(row)
            case _:
                doubtful.append(row)
    for case in cases:
        if len(claims[case.id]) == 1:
            yield claims[case.id][0], case
        else:
            doubtful += claims[case.id]
    message = "More than one case has this employer and title. Add a beneficiary or a case number."
    faults += [row.remark(message) for row in doubtful]


def _pair_off(
    rows: list[Row], cases: list[Case], key: Callable[[Facts], Sequence[object]], *, unique: bool = False
) -> tuple[list[Pair], list[Row], list[Case]]:
    """The pairs that have the same key, and the rows and cases that are left."""
    free: dict[tuple[object, ...], list[Case]] = defaultdict(list)
    for case in cases:
        free[tuple(key(case))].append(case)
    counts = Counter(tuple(key(row.facts)) for row in rows)
    paired: list[Pair] = []
    left = []
    for row in rows:
        same = free[value := tuple(key(row.facts))]
        certain = not unique or (value and counts[value] == len(same) == 1)
        if same and certain and _compatible(_marks(row.facts), _marks(same[0])):
            paired.append((row, same.pop(0)))
        else:
            left.append(row)
    return paired, left, [case for same in free.values() for case in same]


def _numbers(case: Facts) -> list[tuple[str, str]]:
    return [(name, searchable(number)) for name in IDENTIFIERS if (number := getattr(case, name))]


def _names(case: Facts) -> tuple[str, ...]:
    return tuple(searchable(getattr(case, name) or "") for name in REQUIRED)


def _beneficiary(case: Facts) -> list[str]:
    return searchable(case.beneficiary_identifier or "").split()


def _marks(case: Facts) -> dict[str, str]:
    """What tells two cases for one job apart."""
    return dict(_numbers(case)) | ({"beneficiary": " ".join(who)} if (who := _beneficiary(case)) else {})


def _compatible(one: dict[str, str], other: dict[str, str]) -> bool:
    return all(other.get(name, mark) == mark for name, mark in one.items())
