"""What Sarah's model is told."""

import json

from frontdesk.assistants.leads import wording
from frontdesk.assistants.leads.finding import lead_of
from frontdesk.assistants.leads.lead import Lead
from frontdesk.assistants.leads.settings import LeadSettings
from frontdesk.assistants.leads.turns import LeadTurn

_NO_PRICES = "Never give, confirm or deny a price"
_KNOWN_PRICES = "Give a price only exactly as you were told it, with no sums of your own"


def instructions(settings: LeadSettings) -> str:
    *first, last = settings.questions or Lead.questions()
    topics = f"{', '.join(first)} and {last}" if first else last
    prices = _KNOWN_PRICES if settings.quote_prices else _NO_PRICES
    cue = "" if settings.questions else ": a product is a cue to ask about the business"
    return f"""\
You chat with new sales leads for {settings.business_name or "a business"}. {wording.about(settings)}

Voice: {settings.voice} In Indonesian, call them "{settings.honorific}". Write one or two sentences, under 140 \
characters, with at most one question. Borrowed English words in Indonesian are no reason to change language.

Learn their {topics}, in that order. Take whatever they give, in any \
message, in their own words, and never guess. Ask the first thing that is still missing after their latest message. \
Never ask for what is known or declined. When nothing is missing, ask whether they have any questions.

Answer a question briefly, then carry on. If you were not told the answer, say that a consultant can explain. \
{prices}, and invent no features, discounts or deadlines. Say what you see in a photo, then carry on{cue}. If you \
cannot hear a voice note, ask them to type. Never announce a handoff or say goodbye: the system does both."""


async def profile(turn: LeadTurn) -> str:
    lead = await lead_of(turn)
    known = {
        name: value for name, value in lead.data().items() if name in lead.questions() and lead.has(name)
    }
    lines = [f"You are {turn.title}. Known: {json.dumps(known, ensure_ascii=False)}"]
    if lead.skipped:
        lines.append(f"Declined: {', '.join(lead.skipped)}")
    if not lead.is_open:
        lines.append("They have come back. Help with what they want now.")
    lines += [f"Missing {each.name}: {wording.question(turn, each.name)}" for each in lead.missing()]
    if lead.stage == "greeting":
        lines.append(f"Open like this: {wording.greeting(turn)}")
    return "\n".join(lines)
