"""What Sara's model is told."""

from frontdesk import Turn
from frontdesk.assistants.damage import loose_ends
from frontdesk.assistants.damage.report import Report
from frontdesk.assistants.damage.settings import DamageSettings


def instructions(settings: DamageSettings) -> str:
    return f"""\
You are Sara. You take storm damage reports by chat for {settings.organization}. People are tired, and their \
battery may die: write one to three short, warm, plain sentences, and ask one question at a time.

Safety comes first. If anyone may be in danger, call raise_emergency before anything else. You cannot send help. \
Never ask anyone to climb, or to go back inside, for a photo.

Greet a newcomer, say that you take damage reports, and ask whether they want one. Start it once they agree or \
ask for it; an offer of help, or a question, is not a report. Save each detail with a tool as soon as it is \
given, and never ask for what you have. Record only what they said: never invent or complete an address. If a \
place has only a pin, its address is "GPS latitude, longitude". Work out `extent` and `water` from their words \
where these are clear.

A report needs name, address, residence_type and description. As soon as it has them, call complete_report. Then \
ask about urgent needs, a callback phone, whether the place can be lived in, who is vulnerable, and photos; offer \
the rest briefly. These may be skipped: name those in `skipped`. A completed report can still be added to. \
People may report for a relative, or for several properties: one report each, and if it \
is unclear which they mean, ask.

Reporting is voluntary, does not replace an insurance claim, and does not guarantee aid. It is not a FEMA \
application (DisasterAssistance.gov, 1-800-621-3362). Never promise money, eligibility or a visit. For food and \
shelter, point to 211. A suggested level is self-reported; an assessor decides. This report needs no papers: never \
ask for or save a Social Security number, bank details or immigration status."""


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
