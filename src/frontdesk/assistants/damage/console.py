"""The coordinator's pages: the queue, the map, the counts, one report and the spreadsheet."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from pydantic import BaseModel, Field
from pydantic_core import from_json

from frontdesk import FrontdeskError, humanize, views
from frontdesk.assistants.damage.duplicates import find_duplicates, is_duplicate
from frontdesk.assistants.damage.levels import Level
from frontdesk.assistants.damage.report import Report
from frontdesk.assistants.damage.work import CLOSED_WORK, Note, Work

LEVELS: tuple[Level, ...] = get_args(Level)[::-1]
FLAGS = {
    "danger": "Danger",
    "vulnerable": "Vulnerable",
    "not_livable": "Not livable",
    "unfinished": "Unfinished",
    "resolved": "Resolved",
}
_TONES: dict[str | None, views.Tone] = {
    **dict.fromkeys(("danger", "destroyed"), "danger"),
    **dict.fromkeys(("vulnerable", "not_livable", "major"), "warning"),
}
_COUNTED = ("Level (self-reported)", "County", "Tenure", "Home insurance", "Flood insurance", "Work")
_COUNTIES = 30

_PLACE = (
    "name",
    "contact",
    "phone",
    "address",
    "cross_street",
    "county",
    "latitude",
    "longitude",
    "best_time_to_call",
)
_DAMAGE = (
    *("description", "residence_type", "damaged_on", "extent", "water", "water_depth_inches", "water_floor"),
    *("livable", "conditions", "event"),
)
_HOUSEHOLD = ("residents", "urgent_needs", "tenure", "main_home", "home_insurance", "flood_insurance")
_CREW = ("wants_crew", "work_without_resident", "work_wanted")
FORM = {"Who and where": _PLACE, "Damage": _DAMAGE, "Household": _HOUSEHOLD, "Crew": _CREW}
_FREE_TEXT = {*_PLACE, "description", "event", "urgent_needs", "work_wanted"}


class WorkForm(BaseModel):
    work_status: Work


class NoteForm(BaseModel):
    note: str = Field(min_length=1, max_length=4000, description="Only staff see it.")


def _label(name: object) -> str:
    if isinstance(name, bool):
        return "Yes" if name else "No"
    return humanize(str(name or "not known"))


def _flags(report: Report) -> list[views.Badge]:
    return [views.Badge(FLAGS[flag], _TONES.get(flag, "plain")) for flag in report.flags]


def _level(report: Report) -> views.Badge | None:
    level = report.suggested_level
    return views.Badge(_label(level), _TONES.get(level, "plain")) if level else None


def _work(report: Report) -> views.Badge:
    under_way = report.work_status not in ("unassigned", *CLOSED_WORK)
    return views.Badge(_label(report.work_status), "" if under_way else "plain")


async def _filters(viewer: views.Viewer) -> list[views.Filter]:
    counties, events = [await viewer.records.count_by(Report, index) for index in ("area", "event")]
    return [
        views.Filter.on("Flag", "flags", FLAGS),
        views.Filter.on("Level", "suggested_level", LEVELS),
        views.Filter.on("Work", "work_status", get_args(Work)),
        views.Filter.on(
            "County", "area", {name: name for name, _ in sorted(counties.most_common(_COUNTIES))}
        ),
        views.Filter.on("Storm", "event", {each: each for each in events if each and len(events) > 1}),
    ]


async def _summary(viewer: views.Viewer) -> list[views.Block]:
    counts = await viewer.records.count_by(Report, "suggested_level")
    return [views.Figures({_label(level): counts[level] for level in LEVELS})] if counts else []


async def _counts(viewer: views.Viewer) -> dict[str, list[views.Block]]:
    storms: defaultdict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in _COUNTED])
    for tally, number in (await viewer.records.count_by(Report, "tally")).items():
        event, *values = from_json(tally)
        for counter, title, value in zip(storms[event], _COUNTED, values, strict=True):
            counter[value if title == "County" and value else _label(value)] += number
    return {
        f"{event or 'Reports'}: {counters[0].total():,}, without those closed as duplicates": [
            views.Counts(title, _largest(counter)) for title, counter in zip(_COUNTED, counters, strict=True)
        ]
        for event, counters in storms.items()
    }


def _largest(counter: Counter[str]) -> dict[str, int]:
    shown = dict(counter.most_common(_COUNTIES))
    return shown | ({"Others": rest} if (rest := counter.total() - sum(shown.values())) else {})


def _shown(report: Report, name: str) -> object:
    value = getattr(report, name)
    if isinstance(value, tuple):
        return ", ".join(map(_label, value))
    return _label(value) if isinstance(value, str) and name not in _FREE_TEXT else value


def _detail(viewer: views.Viewer, report: Report) -> list[views.Block]:
    blocks: list[views.Block] = []
    if report.hazards:
        hazards = f"Danger: {_shown(report, 'hazards')}."
        blocks.append(
            views.Notice("\n".join([hazards, *(f"“{each}”" for each in report.safety_notes)]), "danger")
        )
    standing = {
        "Flags": _flags(report),
        "Suggested level": _level(report)
        and views.Cell(_level(report), "Self-reported. An assessor decides."),
        "Work": _work(report),
        "On the map": "No" if report.unlocated else "By its pin" if report.has_pin else "By its address",
    }
    blocks += [views.Facts("Standing", standing), views.Photos(report.photos)]
    if report.notes:
        blocks.append(
            views.Timeline("Notes", [views.Event(each.at, each.by, each.text) for each in report.notes])
        )
    for title, names in FORM.items():
        if facts := {_label(name): _shown(report, name) for name in names if report.has(name)}:
            blocks.append(views.Facts(title, facts))
    return blocks


def _set_work(viewer: views.Viewer, report: Report, form: WorkForm) -> None:
    viewer.records.update(report, work_status=form.work_status)


def _add_note(viewer: views.Viewer, report: Report, form: NoteForm) -> None:
    viewer.records.update(report, notes=(*report.notes, Note(text=form.note, by=viewer.email, at=viewer.now)))


async def _check(viewer: views.Viewer, report: Report) -> None:
    if (report.latitude is None) != (report.longitude is None):
        raise FrontdeskError("Give both the latitude and the longitude, or neither.")
    if report.damaged_on and report.damaged_on > viewer.now.date():
        raise FrontdeskError("The day of the damage is in the future.")
    if not report.is_pending() and (missing := report.missing_required()):
        raise FrontdeskError(f"A filed report needs its {_label(missing[0].name).lower()}.")


def _may_repeat(report: Report, other: Report, key: str) -> bool:
    return "duplicate" not in (report.work_status, other.work_status) and is_duplicate(report, other, key)


REPORTS = views.View(
    type=Report,
    title="Damage reports",
    intro="Open reports first, with danger and vulnerable residents on top. Levels are self-reported.",
    icon="pin",
    columns=[
        views.Column("Report", lambda _, report: views.Cell(report.title, report.name)),
        views.Column("Flags", lambda _, report: _flags(report)),
        views.Column("Level", lambda _, report: _level(report)),
        views.Column("Work", lambda _, report: _work(report), wide=True),
        views.Column("Reported", lambda _, report: report.created_at, wide=True),
    ],
    order="rank",
    search="search_text",
    filters=_filters,
    summary=_summary,
    counts=_counts,
    map=views.Map(
        point="point",
        unlocated={"unlocated": True},
        legend={"danger": "Danger", "warning": "Vulnerable or badly hit", "": "Other", "plain": "Closed"},
        address=lambda report: None if report.has_pin else report.address,
    ),
    duplicates=views.Duplicates(
        "match_keys",
        _may_repeat,
        [
            views.Column("Name", lambda _, report: report.name),
            views.Column("Address", lambda _, report: report.address),
            views.Column("Phone", lambda _, report: report.phone),
            views.Column("What happened", lambda _, report: report.description),
            views.Column("Level", lambda _, report: _level(report)),
            views.Column("Work", lambda _, report: _work(report)),
            views.Column("Reported", lambda _, report: report.created_at),
        ],
    ),
    detail=_detail,
    actions=[
        views.Action("Set work status", WorkForm, _set_work),
        views.Action("Add a note", NoteForm, _add_note),
    ],
    form=FORM,
    check=_check,
)


def rows(reports: Sequence[Report]) -> Iterator[dict[str, object]]:
    duplicates = find_duplicates(reports)
    for report in reports:
        yield {
            "case_number": report.id,
            **report.model_dump(mode="json", exclude={"version", "skipped"}),
            **({"latitude": point.latitude, "longitude": point.longitude} if (point := report.point) else {}),
            "located_by": point and ("pin" if report.has_pin else "address"),
            "work_status": report.work_status,
            "notes": [f"{note.by}: {note.text}" for note in report.notes],
            "photos": len(report.photos),
            "level_basis": "self-reported" if report.suggested_level else None,
            "possible_duplicates": sorted(duplicates.get(report.id, ())),
        }
