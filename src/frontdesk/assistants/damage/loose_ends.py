"""Photos, pins and hazards come when they come. They wait in the conversation until a report can take them."""

from frontdesk import Turn
from frontdesk.assistants.damage.fields import without_private_details
from frontdesk.assistants.damage.report import Report

_MOST_NOTES = 20


async def collect(turn: Turn) -> None:
    if photos := turn.files("image"):
        turn.memory.setdefault("photos", []).extend(photos)
    for pin in turn.attachments("location"):
        if abs(pin.latitude or 0) <= 90 and abs(pin.longitude or 0) <= 180:
            turn.memory["pin"] = {"latitude": pin.latitude, "longitude": pin.longitude}
    await _note_hazards(turn)
    if not turn.text:  # With no words, nothing can say that they are for another property.
        await _attach_to_the_pending_report(turn)


async def after_model(turn: Turn, reply: str) -> None:
    await _note_hazards(turn)
    await _attach_to_the_pending_report(turn)


def waiting_photos(turn: Turn) -> list[str]:
    return list(turn.memory.get("photos", []))


def attach(turn: Turn, report: Report) -> Report:
    """Give a report everything that is waiting."""
    photos = tuple(dict.fromkeys([*report.photos, *turn.memory.pop("photos", [])]))
    return _attach_hazards(turn, turn.records.update(report, photos=photos, **turn.memory.pop("pin", {})))


async def _attach_to_the_pending_report(turn: Turn) -> None:
    if turn.memory.get("photos") or turn.memory.get("pin"):
        pending = [report for report in await turn.records.find(Report) if report.is_pending()]
        if len(pending) == 1:
            attach(turn, pending[0])


async def _note_hazards(turn: Turn) -> None:
    # Advice goes out once, but the coordinator needs a second mention too: the first may have been a false alarm.
    hazards = [*turn.hazards, *turn.texts.hazards_in(turn.text, turn.assistant.hazards)]
    if not hazards:
        return
    said = without_private_details(turn.text[:2000])
    turn.memory.setdefault("hazards", {}).update(dict.fromkeys(hazards, said))
    reports = [report for report in await turn.records.find(Report) if report.is_open()]
    if reports:
        _attach_hazards(turn, max(reports, key=lambda report: report.updated_at))


def _attach_hazards(turn: Turn, report: Report) -> Report:
    said: dict[str, str] = turn.memory.pop("hazards", {})
    return turn.records.update(
        report,
        hazards=tuple(dict.fromkeys([*report.hazards, *said])),
        safety_notes=tuple(dict.fromkeys([*report.safety_notes, *filter(None, said.values())]))[
            -_MOST_NOTES:
        ],
    )
