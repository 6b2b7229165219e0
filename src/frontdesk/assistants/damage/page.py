"""A report as its owner sees it, behind their private link."""

from frontdesk import Page, Turn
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
