"""A lead as the consultant and the owner see it."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from frontdesk import Turn
from frontdesk.assistants.leads.lead import Lead
from frontdesk.assistants.leads.scoring import PARTS

_RECENT_MESSAGES = 5


def for_consultant(turn: Turn, lead: Lead) -> str:
    """The body of the alert. The runtime adds who it is from, and the link to the whole conversation."""
    facts = {
        "Score": f"{lead.score}/100, {lead.tier}",
        "Points": ", ".join(f"{label(part).lower()} {points}" for part, points in lead.breakdown.items()),
        **{label(name): answer(lead, name) for name in lead.questions()},
        "Urgency": lead.urgency,
        "Language": lead.language,
        "Came from": source(lead),
        "WhatsApp": _chat_link(lead),
        "Note": "they asked not to be messaged first" if lead.opted_out else None,
    }
    theirs = [each for each in (*turn.history, *turn.inputs) if each.role == "customer"]
    quoted = [f"> {_short(each.describe())}" for each in theirs[-_RECENT_MESSAGES:]]
    return "\n".join([*(f"{label}: {_short(value)}" for label, value in facts.items() if value), *quoted])


def export_rows(leads: Sequence[Lead]) -> Iterator[dict[str, object]]:
    for lead in sorted(leads, key=lambda lead: lead.rank, reverse=True):
        yield {
            **{name: getattr(lead, name) for name in ("name", "score", "tier", "stage", "reason", "phone")},
            "whatsapp": _chat_link(lead),
            **{name: getattr(lead, name) for name in (*lead.questions(), "urgency", "asked_question")},
            "declined": lead.skipped,
            "points": {part: lead.breakdown.get(part, 0) for part in PARTS},
            **lead.model_dump(include={"opted_out", "profile_name", "channel", "language", "first_message"}),
            **{
                name: _local(lead, getattr(lead, name))
                for name in ("created_at", "last_heard_at", "handed_off_at")
            },
            "id": lead.id,
            "referral": lead.referral or {},
        }


def answer(lead: Lead, name: str) -> str:
    if lead.has(name):
        return str(getattr(lead, name))
    return "(declined)" if name in lead.skipped else "(not given)"


def _local(lead: Lead, at: datetime | None) -> str | None:
    """In the business's time zone and with no offset, which is how a spreadsheet knows it for a time."""
    return f"{at.astimezone((lead.last_heard_at or at).tzinfo):%Y-%m-%d %H:%M:%S}" if at else None


def source(lead: Lead) -> str:
    referral = lead.referral or {}
    return ", ".join(filter(None, map(referral.get, ("headline", "source_url", "ref", "ad_id", "source_id"))))


def _chat_link(lead: Lead) -> str | None:
    return f"https://wa.me/{lead.phone.lstrip('+')}" if lead.phone else None


def label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 300 else f"{line[:300]}…"
