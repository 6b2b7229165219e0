"""Which stored case each row of a file is about."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, product

from .case import IDENTIFIERS, REQUIRED, Case, searchable
from .rules import Facts
from .sheets import Remark, Row
from .sheets.columns import LISTS

Pair = tuple[Row, Case | None]
_MARKS = (*IDENTIFIERS, "beneficiary")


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
