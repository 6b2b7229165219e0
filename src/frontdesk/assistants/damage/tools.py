"""The only ways that a report changes, in either mode."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field

from frontdesk import ToolError, Turn, read_back, words
from frontdesk.assistants.damage import loose_ends
from frontdesk.assistants.damage.report import Report
from frontdesk.assistants.damage.settings import DamageSettings

if TYPE_CHECKING:
    Details = BaseModel
else:
    Details = Report.answers_model()

Progress = dict[str, object]

_MOST_OPEN_REPORTS = 25


async def start_damage_report(turn: Turn[DamageSettings], details: Details | None = None) -> Progress:
    """Open a report once the person wants one, with everything they have said so far. One per property."""
    given = details.model_dump(exclude_none=True) if details else {}
    for other in await turn.records.find(Report):
        if other.is_open() and other.address and words(other.address) == words(given.get("address", "")):
            raise ToolError(f"Report {other.id} has that address. Update it, or give this one's unit.")
    return _progress(save(turn, await open_report(turn), **given))


async def update_damage_report_section(
    turn: Turn,
    report: Report,
    details: Details | None = None,
    skipped: Annotated[tuple[str, ...], Field(description="Details they declined or do not know.")] = (),
    clear: Annotated[tuple[str, ...], Field(description="Details to empty first.")] = (),
) -> Progress:
    """Save new or corrected details at once. description, urgent_needs, work_wanted and lists are added to: \
to replace one, also name it in `clear`."""
    questions, given = Report.questions(), details.model_dump(exclude_none=True) if details else {}
    left_empty = [name for name in (*skipped, *clear) if name not in given]
    if wrong := [name for name in left_empty if name not in questions or questions[name].ask.required]:
        raise ToolError(f"These are required, or are not details of a report: {', '.join(wrong)}")
    changes = {name: Report.model_fields[name].default for name in clear}
    # The model is not shown what a report holds, so what it gives must not wipe that out.
    for name, value in given.items():
        changes[name] = value if name in clear else questions[name].added(getattr(report, name), value)
    return _progress(save(turn, report, **changes, skipped=report.skipped_with(*left_empty)))


async def update_report_address(turn: Turn, report: Report, address: str) -> Progress:
    """Correct a report's address. Give the whole address. A pin that is waiting is attached too."""
    return _progress(save(turn, report, address=address, **turn.memory.pop("pin", {})))


async def update_report_photos(
    turn: Turn,
    report: Report,
    add: Annotated[
        tuple[str, ...], Field(description="Ids of waiting photos, or of another report's to move.")
    ] = (),
    remove: tuple[str, ...] = (),
) -> Progress:
    """Attach or remove photos. With no ids, attaches all that are waiting."""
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


async def list_user_reports(turn: Turn) -> list[dict[str, Any]]:
    """The person's reports. The id is the case number."""
    return [
        report.model_dump(include={"id", "status", "address"}) for report in await turn.records.find(Report)
    ]


async def get_report_link(turn: Turn, report: Report) -> str:
    """Give the person a new private link to a report, good for 24 hours."""
    turn.link(report, "report.link")
    return "The link goes under your reply. Do not write a URL."


async def ask_to_complete(turn: Turn, report: Report) -> str:
    return await read_back(turn, loose_ends.attach(turn, report))


async def complete_report(turn: Turn, report: Report) -> None:
    """Call this as soon as it has the four things needed. It reads the report back for them to confirm, so do not."""
    turn.records.update(report, status="completed")
    turn.say("report.completed", case=report.id)
    turn.say("report.disclaimer")
    turn.link(report, "report.link")


async def ask_to_resolve(turn: Turn, report: Report) -> str:
    _must_be_open(turn, report)
    return turn.translate("report.resolve", report=_name(turn, report))


async def mark_report_resolved(turn: Turn, report: Report) -> None:
    """Close a report: no more help is needed, or they withdraw it. It asks them to confirm, so do not."""
    turn.records.update(report, status="resolved")
    turn.say("report.resolved", report=_name(turn, report))


async def ask_to_delete(turn: Turn, report: Report) -> str:
    if not report.is_pending():
        raise ToolError(turn.translate("report.not_deletable"))
    return turn.translate("report.delete", report=_name(turn, report))


async def delete_report(turn: Turn, report: Report) -> None:
    """Delete a pending report. It asks them to confirm, so do not. If they have several, first learn which."""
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
