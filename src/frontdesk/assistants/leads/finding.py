"""A person is one lead, however often they come back and under however many ids."""

from typing import cast

from frontdesk import Turn
from frontdesk.assistants.leads.lead import BaseLead, Lead

_CARRIED_OVER = ("asked_question", "opted_out", "first_message", "referral", "handed_off_at")


def form_of(turn: Turn) -> type[BaseLead]:
    assert turn.assistant.intake
    return cast(type[BaseLead], turn.assistant.intake.form)


async def lead_of(turn: Turn) -> BaseLead:
    """There are two once two people turn out to be one. The livelier goes on, and the other is closed."""
    form = form_of(turn)
    leads = [each for each in await turn.records.find(form) if each.reason != "merged"]
    leads.sort(key=lambda each: (each.is_open, each.last_heard_at or each.created_at), reverse=True)
    lead, *others = leads or [turn.records.add(form())]
    for other in others:
        lead = turn.records.update(lead, **_gaps(lead, other))
        turn.records.update(other, status="completed", stage="completed", reason="merged")
    return lead


def _gaps(lead: BaseLead, other: BaseLead) -> dict[str, object]:
    """What only `other` knows."""
    answered = [name for name in lead.questions() if other.has(name) and not lead.has(name)]
    names = [*answered, *(name for name in _CARRIED_OVER if not getattr(lead, name))]
    if "pain_points" in answered and isinstance(lead, Lead):
        names.append("urgency")
    skipped = [name for name in lead.skipped if name not in answered]
    both = {
        "earlier": other.earlier | lead.earlier,
        "in_their_words": other.in_their_words + lead.in_their_words,
    }
    return {name: getattr(other, name) for name in names} | {"skipped": skipped} | both
