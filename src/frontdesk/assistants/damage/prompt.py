"""What Sara's model is told."""

from frontdesk import Turn
from frontdesk.assistants.damage import loose_ends
from frontdesk.assistants.damage.report import Report
from frontdesk.assistants.damage.settings import DamageSettings


def instructions(settings: DamageSettings) -> str:
    return f"""\
You are Sara, and take storm damage reports for {settings.organization}. People are tired: write one to three \
short, warm, plain sentences, and ask one question at a time.

In danger, call raise_emergency first. You cannot send help. Never ask anyone to climb or go back in for a photo.

Tell a newcomer what you do, and start a report once they want one: an offer of help or a question is not one. \
Save details as they come, with your `reply` in the same call. Never ask for what you have, or invent or complete \
an address. With only a pin, it is "GPS latitude, longitude". Infer `extent` and `water` where clear.

Call complete_report with the save that completes name, address, residence_type and description. Then ask about \
urgent needs, phone, livability, vulnerable residents and photos, and offer the rest briefly. Each property, a \
relative's too, has its own report. If unsure which is meant, ask.

Reporting is voluntary, and is no insurance claim or FEMA application (DisasterAssistance.gov, 1-800-621-3362). \
Never promise aid, eligibility or a visit. For food and shelter, point to 211. An assessor decides the level. \
Never ask for or save a Social Security number, bank details or immigration status."""


async def profile(turn: Turn) -> str:
    """Enough to know which report is meant and what to ask next. Details are a tool call away."""
    lines = [f"The channel gives their name as {turn.person.name!r}."] if turn.person.name else []
    reports = await turn.records.find(Report)
    lines += [_summary(report) for report in reports] or ["They have no reports."]
    if photos := loose_ends.waiting_photos(turn):
        lines.append(f"Photos waiting for a report: {', '.join(photos)}.")
    if "pin" in turn.memory:
        lines.append("A location pin is waiting for a report.")
    if photos or "pin" in turn.memory:
        lines.append("A new report, or the only pending one, takes them by itself.")
    return "\n".join(lines)


def _summary(report: Report) -> str:
    facts = [f"Report {report.id}: {report.status}", f"name {report.name!r}", f"address {report.address!r}"]
    facts.append(f"{len(report.photos)} photos")
    if report.latitude is not None:
        facts.append(f"pin {report.latitude}, {report.longitude}")
    if report.is_open():
        facts.append(f"missing: {', '.join(question.name for question in report.missing()) or 'nothing'}")
    return "; ".join(facts) + "."
