"""The coordinator's spreadsheet of reports."""

from collections.abc import Iterator, Sequence

from frontdesk.assistants.damage.duplicates import find_duplicates
from frontdesk.assistants.damage.report import Report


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
