"""What the consultant is told at a handoff."""

from frontdesk import Turn
from frontdesk.assistants.leads.lead import BaseLead

_RECENT_MESSAGES = 5


def body(turn: Turn, lead: BaseLead) -> str:
    """The runtime adds who it is from, and the link to the whole conversation."""
    facts = {
        "Score": f"{lead.score}/100, {lead.tier}",
        "Points": ", ".join(
            f"{lead.label_of(part).lower()} {points}" for part, points in lead.breakdown.items()
        ),
        **lead.facts(),
        "Language": lead.language,
        "Came from": lead.came_from,
        "WhatsApp": lead.chat_link,
        "Note": "they asked not to be messaged first" if lead.opted_out else None,
    }
    theirs = [each for each in (*turn.history, *turn.inputs) if each.role == "customer"]
    quoted = [f"> {_short(each.describe())}" for each in theirs[-_RECENT_MESSAGES:]]
    return "\n".join([*(f"{label}: {_short(value)}" for label, value in facts.items() if value), *quoted])


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 300 else f"{line[:300]}…"
