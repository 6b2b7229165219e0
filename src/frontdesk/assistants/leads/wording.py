"""Sarah's fixed texts, filled in from the settings and the clock."""

from datetime import datetime

from frontdesk import Markdown, Turn, escape
from frontdesk.assistants.leads.lead import BaseLead
from frontdesk.assistants.leads.prices import without_prices
from frontdesk.assistants.leads.settings import LeadSettings

_PARTS_OF_THE_DAY = ((18, "evening"), (15, "afternoon"), (11, "midday"), (5, "morning"), (0, "evening"))


def fixed(turn: Turn[LeadSettings], key: str, lead: BaseLead | None = None, **values: object) -> Markdown:
    """`{you}` is how to address them: "Kak Rina" in Indonesian. English texts do without."""
    name = lead.name if lead and lead.name else ""
    honorific = turn.settings.honorific
    titled = turn.texts.phrases("honorifics").begin(name)
    return turn.translate(key, you=name if titled else f"{honorific} {name}".strip(), name=name, **values)


def _salutation(turn: Turn[LeadSettings]) -> Markdown:
    """The salam has its own answer, whatever the hour."""
    salam = turn.texts.mentions(turn.text, "signals.salam")
    return turn.translate(f"salutation.{'salam' if salam else _part_of_the_day(turn.now)}")


def greeting(turn: Turn[LeadSettings]) -> Markdown:
    business = turn.settings.business_name
    key = "introduction_for" if business else "introduction"
    return fixed(turn, key, salutation=_salutation(turn), title=turn.title, business=business)


def question(turn: Turn[LeadSettings], name: str) -> Markdown:
    if turn.settings.questions:
        return turn.translate(f"form.{name}.ask")
    own = getattr(getattr(turn.settings, f"questions_{turn.language}"), name).strip()
    return escape(own) if own else fixed(turn, f"form.{name}.ask")


def about(settings: LeadSettings) -> str:
    return settings.about if settings.quote_prices else without_prices(settings.about)


def data_use(turn: Turn[LeadSettings]) -> Markdown:
    """The business's own words in the other language are truer than hers in this one."""
    theirs = turn.settings.data_use
    own = getattr(theirs, turn.language) or theirs.en or theirs.id
    return escape(own) if own else turn.translate("stock.data_use.text")


def next_question(turn: Turn[LeadSettings], lead: BaseLead) -> Markdown:
    missing = lead.missing()
    return question(turn, missing[0].name) if missing else fixed(turn, "warm.more_questions")


def handoff_notice(turn: Turn[LeadSettings]) -> Markdown:
    settings = turn.settings
    if settings.is_open(turn.now):
        return fixed(turn, "notice.open")
    return fixed(turn, "notice.closed", opens=settings.opens_at)


def _part_of_the_day(now: datetime) -> str:
    return next(part for hour, part in _PARTS_OF_THE_DAY if now.hour >= hour)
