"""A member's own pages: their cases, each one's timeline, and importing a file of them."""

import asyncio
from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel, Field

from frontdesk import Containing, FrontdeskError, humanize, views

from . import exports, importing, wording
from .case import IDENTIFIERS, REQUIRED, Case, searchable
from .portfolio import Filters
from .rules import Deadline, Facts, label
from .rules.days import written
from .sheets import FIELDS, read_cases

_SOON_DAYS = 30
_DUE = {
    "Overdue": Filters(overdue=True),
    "Due in 7 days": Filters(due_within_days=7),
    f"Due in {_SOON_DAYS} days": Filters(due_within_days=_SOON_DAYS),
    "Dates to check": Filters(needs_attention=True),
}
_FIRST_FIELDS = {
    "Case": "employer_name",
    "Prevailing wage": "pwd_filing_date",
    "Recruitment": "job_order_start_date",
    "ETA-9089": "eta9089_filing_date",
    "I-140": "i140_filing_date",
}
_NAMES = list(Facts.model_fields)
_BOUNDS = pairwise([*map(_NAMES.index, _FIRST_FIELDS.values()), len(_NAMES)])
FORM = {heading: _NAMES[start:end] for heading, (start, end) in zip(_FIRST_FIELDS, _BOUNDS, strict=True)}


class ImportOptions(BaseModel):
    date_order: Literal["month-first", "day-first"] | None = Field(
        None, description="How to read 03/04/2026. Empty: as in the US, unless the file casts doubt on that."
    )
    clear_blanks: bool = Field(False, description="Let an empty cell erase the stored value.")
    add_deleted: bool = Field(False, description="Add cases that you deleted, if the file still has them.")


async def _import(viewer: views.Viewer, upload: views.Upload) -> views.Preview:
    stored, options = await viewer.records.find(Case), upload.options
    deleted = [] if options.add_deleted else await viewer.records.deleted(Case)

    def stage() -> views.Preview:
        reading = read_cases(
            upload.content,
            required=REQUIRED,
            columns=upload.columns,
            date_order=options.date_order,
            today=viewer.now.date(),
        )
        planned = importing.preview(reading, stored, deleted, clear_blanks=options.clear_blanks)
        if not planned.faults:
            importing.apply(planned, viewer.records)
        return views.Preview(
            faults=list(map(str, planned.faults)),
            warnings=list(map(str, planned.warnings)),
            left_out=list(map(str, planned.left_out)),
            unchanged=planned.unchanged,
            columns={column.heading: column.field for column in reading.columns},
        )

    return await asyncio.to_thread(stage)


IMPORT = views.Import(
    run=_import,
    options=ImportOptions,
    fields={
        name: humanize(", ".join(wording.name_of(part) for part in target if part))
        for name, target in FIELDS.items()
    },
    hint="CSV, Excel or JSON, up to 50 MB. Each row needs an employer and a job title.",
)


def _distance(deadline: Deadline, today: date) -> views.Badge | None:
    if deadline.date is None:
        return None
    days, text = (deadline.date - today).days, wording.distance(deadline, today)
    if not deadline.pending:
        return views.Badge(text, "plain")
    return views.Badge(text, "danger" if days < 0 else "warning" if days <= _SOON_DAYS else "")


def _name(viewer: views.Viewer, case: Case) -> views.Cell:
    return views.Cell(
        case.employer_name, " · ".join(filter(None, (case.position_title, case.beneficiary_identifier)))
    )


def _stage(viewer: views.Viewer, case: Case) -> views.Cell:
    return views.Cell(humanize(wording.STAGES[case.status]), humanize(wording.PROGRESS[case.progress]))


def _next(viewer: views.Viewer, case: Case) -> views.Cell:
    today = viewer.now.date()
    coming = case.timeline.next(today)
    badges = [
        coming and _distance(coming, today),
        case.needs_attention and views.Badge("Check dates", "warning"),
    ]
    note = f"{coming.title}, {written(coming.date)}" if coming and coming.date else None
    return views.Cell([each for each in badges if each], note)


async def _filters(viewer: views.Viewer) -> list[views.Filter]:
    return [
        views.Filter("Deadline", {name: each.where(viewer.now.date()) for name, each in _DUE.items()}),
        views.Filter.on("Stage", "status", {key: humanize(name) for key, name in wording.STAGES.items()}),
    ]


async def _summary(viewer: views.Viewer) -> list[views.Block]:
    today = viewer.now.date()
    counts = {name: await viewer.records.count(Case, **each.where(today)) for name, each in _DUE.items()}
    return [views.Figures(counts)] if any(counts.values()) else []


def _spans(case: Case) -> Iterator[views.Span]:
    window = case.timeline.window
    periods = [
        ("Prevailing wage valid", case.pwd_determination_date, case.pwd_expiration_date),
        ("Job order", case.job_order_start_date, case.job_order_end_date),
        ("Sunday ads", case.sunday_ad_first_date, case.sunday_ad_second_date),
        ("Notice of filing", case.notice_of_filing_start_date, case.notice_of_filing_end_date),
        *(
            (humanize(label(each.method)), each.first_day, each.last_day)
            for each in case.additional_recruitment_methods
        ),
        ("Filing window", window.opens.date, window.closes.date),
        ("Certification valid", case.eta9089_certification_date, case.eta9089_expiration_date),
    ]
    for name, first, last in periods:
        if first and last and first <= last:
            yield views.Span(name, first, last, "" if name == "Filing window" else "plain")


def _detail(viewer: views.Viewer, case: Case) -> list[views.Block]:
    today, dates = viewer.now.date(), case.timeline
    blocks: list[views.Block] = [views.Notice(wording.standing(case))]
    blocks += [views.Notice(f"{each.message} {each.authority}".strip(), "danger") for each in dates.problems]
    events = [
        views.Event(
            each.date,
            each.title,
            wording.why(each) if each.date else f"{humanize(wording.needs(each))}.",
            _distance(each, today),
        )
        for each in wording.shown(dates, today)
    ]
    if (spans := list(_spans(case))) or events:
        blocks.append(views.Timeline("Timeline", events, spans))
    for heading, names in FORM.items():
        given = (name for name in names if getattr(case, name) != Facts.model_fields[name].default)
        if facts := {humanize(wording.name_of(name)): _shown(case, name) for name in given}:
            blocks.append(views.Facts(heading, facts))
    return blocks


def _shown(case: Case, name: str) -> object:
    value = getattr(case, name)
    if name in ("filing_route", "case_status", "progress_status"):
        return humanize(wording.name_of(value))
    return wording.in_words(value) if isinstance(value, tuple | float) else value


async def _check(viewer: views.Viewer, case: Case) -> None:
    """An import finds a case by its numbers, so no two may share one."""
    for name in IDENTIFIERS:
        number = searchable(getattr(case, name) or "")
        for other in (
            await viewer.records.find(Case, search_text=Containing(tuple(number.split()))) if number else ()
        ):
            if other.id != case.id and searchable(getattr(other, name) or "") == number:
                raise FrontdeskError(f"That {label(name)} belongs to another case: {other.title}.")


CASES = views.View(
    type=Case,
    title="PERM cases",
    intro="Soonest due first. Information, not legal advice.",
    icon="calendar",
    own=True,
    label=wording.name_of,
    columns=[
        views.Column("Case", _name),
        views.Column("Stage", _stage, wide=True),
        views.Column("Next deadline", _next),
    ],
    order="rank",
    search="search_text",
    filters=_filters,
    summary=_summary,
    detail=_detail,
    form=FORM,
    check=_check,
    importer=IMPORT,
    downloads=[
        views.Download(
            "Deadlines, for a calendar",
            "deadlines.ics",
            lambda viewer: exports.upcoming_calendar(viewer.records, viewer.now),
        )
    ],
)
