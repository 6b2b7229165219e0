"""The only ways that a report changes, in either mode."""

from typing import TYPE_CHECKING

from pydantic import BaseModel

from frontdesk import ToolError, Turn, read_back, words
from frontdesk.assistants.damage import loose_ends
from frontdesk.assistants.damage.fields import REMOVED
from frontdesk.assistants.damage.report import Report
from frontdesk.assistants.damage.settings import DamageSettings

if TYPE_CHECKING:
    Details = BaseModel
else:
    Details = Report.answers_model()

Progress = dict[str, object]

_MOST_OPEN_REPORTS = 25


async def save_report(
    turn: Turn[DamageSettings],
    report: Report | None,
    details: Details | None = None,
    skipped: tuple[str, ...] = (),
    clear: tuple[str, ...] = (),
) -> Progress:
    """Save details at once. A null report opens a new one. Name in `skipped` what they decline. Lists and \
stories are added to, unless named in `clear`."""
    questions, given = Report.questions(), details.model_dump(exclude_none=True) if details else {}
    left_empty = [name for name in (*skipped, *clear) if name not in given]
    if wrong := [name for name in left_empty if name not in questions or questions[name].ask.required]:
        raise ToolError(f"These are required, or are not details of a report: {', '.join(wrong)}")
    report = report or await _open_another(turn, given.get("address", ""))
    changes = {name: Report.model_fields[name].default for name in clear}
    # The model is not shown what a report holds, so what it gives must not wipe that out.
    for name, value in given.items():
        changes[name] = value if name in clear else questions[name].added(getattr(report, name), value)
    if "address" in given:
        changes |= turn.memory.pop("pin", {})
    progress = _progress(save(turn, report, **changes, skipped=report.skipped_with(*left_empty)))
    if REMOVED in str(given):
        progress["not_saved"] = "Private numbers and details were left out."
    return progress


async def _open_another(turn: Turn[DamageSettings], address: str) -> Report:
    for other in await turn.records.find(Report):
        if other.is_open() and other.address and words(other.address) == words(address):
            raise ToolError(f"Report {other.id} has that address. Update it, or give this one's unit.")
    return await open_report(turn)


async def update_report_photos(
    turn: Turn,
    report: Report,
    add: tuple[str, ...] = (),
    remove: tuple[str, ...] = (),
) -> Progress:
    """Attach, move here or remove photos, by id. With no ids, attaches all waiting."""
    waiting = loose_ends.waiting_photos(turn)
    adding = add or (() if remove else tuple(waiting))
    others = [other for other in await turn.records.find(Report) if other.id != report.id]
    theirs = {*waiting, *report.photos, *(photo for other in others for photo in other.photos)}
    if not (adding or remove) or not theirs.issuperset((*adding, *remove)):
        raise ToolError("This person has sent no such photo.")
    for other in others:
        turn.records.update(other, photos=tuple(photo for photo in other.photos if photo not in adding))
    turn.memory["photos"] = [photo for photo in waiting if photo not in (*adding, *remove)]
    photos = tuple(each for each in dict.fromkeys((*report.photos, *adding)) if each not in remove)
    return _progress(save(turn, report, photos=photos))


async def get_report_details(turn: Turn, report: Report) -> Report:
    """Everything in one report."""
    return report


async def get_report_link(turn: Turn, report: Report) -> str:
    """Send a new private link, good for 24 hours."""
    turn.link(report, "report.link")
    return "The link goes under your reply. Do not write a URL."


async def ask_to_complete(turn: Turn, report: Report) -> str:
    return await read_back(turn, loose_ends.attach(turn, report))


async def complete_report(turn: Turn, report: Report) -> None:
    """Reads it back for them to confirm, so do not."""
    turn.records.update(report, status="completed")
    turn.say("report.completed", case=report.id)
    turn.say("report.disclaimer")
    turn.link(report, "report.link")


async def ask_to_resolve(turn: Turn, report: Report) -> str:
    _must_be_open(turn, report)
    return turn.translate("report.resolve", report=_name(turn, report))


async def mark_report_resolved(turn: Turn, report: Report) -> None:
    """Close it: no help is needed, or it is withdrawn. Asks them to confirm."""
    turn.records.update(report, status="resolved")
    turn.say("report.resolved", report=_name(turn, report))


async def ask_to_delete(turn: Turn, report: Report) -> str:
    if not report.is_pending():
        raise ToolError(turn.translate("report.not_deletable"))
    return turn.translate("report.delete", report=_name(turn, report))


async def delete_report(turn: Turn, report: Report) -> None:
    """Delete a pending report. Asks them to confirm."""
    turn.records.delete(report)
    turn.say("report.deleted")


async def open_report(turn: Turn[DamageSettings]) -> Report:
    reports = [report for report in await turn.records.find(Report) if report.is_open()]
    blank = next((report for report in reports if not any(map(report.has, Report.questions()))), None)
    if blank is None and len(reports) >= _MOST_OPEN_REPORTS:
        raise ToolError(turn.translate("report.too_many"))
    return loose_ends.attach(turn, blank or turn.records.add(Report(event=turn.settings.event)))


def save(turn: Turn, report: Report, **changes: object) -> Report:
    _must_be_open(turn, report)
    asked = {question.name for question in report.applicable()}
    report = turn.records.update(report, **changes)
    # After "no flooding", a depth given before it would still raise the level.
    if void := asked - {question.name for question in report.applicable()} - changes.keys():
        report = turn.records.update(report, **{name: Report.model_fields[name].default for name in void})
    if report.damaged_on and report.damaged_on > turn.now.date():
        raise ToolError("damaged_on is in the future.")
    return report


def _progress(report: Report) -> Progress:
    """What the model needs after a save. It wrote the rest itself."""
    missing = [each.name for each in (report.missing_required() if report.is_pending() else report.missing())]
    return {"saved": report.id, "ask_next": missing[:3]}


def _must_be_open(turn: Turn, report: Report) -> None:
    if not report.is_open():
        raise ToolError(turn.translate("report.already_resolved"))


def _name(turn: Turn, report: Report) -> str:
    return turn.translate(
        "report.at" if report.address else "report.numbered", case=report.id, address=report.address
    )
