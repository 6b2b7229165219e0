"""The owner's spreadsheet of leads."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from frontdesk.assistants.leads.lead import BaseLead, Lead


def rows(leads: Sequence[BaseLead]) -> Iterator[dict[str, object]]:
    for lead in sorted(leads, key=lambda lead: lead.rank, reverse=True):
        yield {
            **{name: getattr(lead, name) for name in ("name", "score", "tier", "stage", "reason", "phone")},
            "whatsapp": lead.chat_link,
            **dict(_answers(lead)),
            "asked_question": lead.asked_question,
            "declined": lead.skipped,
            "points": lead.points,
            **lead.model_dump(include={"opted_out", "profile_name", "channel", "language", "first_message"}),
            **{
                name: _local(lead, getattr(lead, name))
                for name in ("created_at", "last_heard_at", "handed_off_at")
            },
            "id": lead.id,
            "referral": lead.referral or {},
            "in_their_words": lead.in_their_words,
            "earlier": lead.earlier_answers,
        }


def _answers(lead: BaseLead) -> Iterator[tuple[str, object]]:
    for name, question in lead.questions().items():
        yield name, len(getattr(lead, name)) if question.ask.attachment else getattr(lead, name)
    if isinstance(lead, Lead):
        yield "urgency", lead.urgency


def _local(lead: BaseLead, at: datetime | None) -> str | None:
    """In the business's time zone and with no offset, which is how a spreadsheet knows it for a time."""
    return f"{at.astimezone((lead.last_heard_at or at).tzinfo):%Y-%m-%d %H:%M:%S}" if at else None
