"""A report as its owner and the coordinator see it."""

from collections.abc import Iterator, Sequence

from frontdesk import Page, Turn
from frontdesk.assistants.damage.duplicates import find_duplicates
from frontdesk.assistants.damage.report import Report


def report_page(turn: Turn, report: Report) -> Page:
    facts = [
        (label, value)
        for label, value in report.answers(turn)
        if label != Report.questions()["photos"].label(turn)
    ]
    if report.suggested_level:
        facts.append((turn.translate("level.label"), turn.translate(f"level.{report.suggested_level}")))
    notes = ["level.note"] if report.suggested_level else []
    return Page(
        title=turn.translate("report.title"),
        subtitle=f"{turn.translate('report.case')} {report.id}",
        status=turn.translate(f"status.{report.status}"),
        facts=facts,
        photos=report.photos,
        notes=[turn.translate(key) for key in (*notes, "report.disclaimer")],
    )


def export_rows(reports: Sequence[Report]) -> Iterator[dict[str, object]]:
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
