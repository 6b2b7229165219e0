"""The one model call of a turn: what it returns, and what code makes of that."""

from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from frontdesk import words
from frontdesk.assistants.leads import cues, wording
from frontdesk.assistants.leads.finding import lead_of
from frontdesk.assistants.leads.lead import Lead, Topic, Urgency
from frontdesk.assistants.leads.prices import has_price
from frontdesk.assistants.leads.settings import Request
from frontdesk.assistants.leads.stages import Signals
from frontdesk.assistants.leads.turns import LeadTurn, move_on

_WORDS_TO_SWITCH = 4


class Reading(BaseModel):
    """Fill a field only if their latest message gives or corrects it."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str | None = None
    business_type: str | None = None
    team_size: int | None = None
    """People who answer chats, not headcount. May be 0."""
    pain_points: list[str] | None = None
    """The whole list as it now stands."""
    goals: str | None = None
    declined: list[Topic] = []
    """What they refuse to say, have none of, or take back."""
    urgency: Urgency | None = None
    """high: overwhelmed, slow replies, lost customers, complaints. medium: busy, growing, manual. low: curious."""
    asked_question: bool = False
    asked_price: bool = False
    wants_person: bool = False
    """They ask to talk to a human, or to have their data deleted."""
    request: Request | None = None
    """They ask us for a demo or trial, a formal quote, API or setup help, or are ready to buy."""
    not_interested: bool = False
    opt_out: bool = False
    """They ask not to be messaged again."""
    spam: bool = False
    language: Literal["id", "en"] | None = None
    """Of your reply."""
    reply: str


async def act_on(turn: LeadTurn, reading: Reading) -> None:
    _follow_language(turn, reading)
    lead = _with_answers(turn, await lead_of(turn), reading)
    if reading.opt_out:
        turn.opt_out()
        return
    lead = move_on(turn, lead, _signals(turn, lead, reading))
    if lead.reason == "spam":
        turn.stay_silent()
    elif turn.settled and (reading.asked_price or has_price(reading.reply)):
        turn.stay_silent()  # Only the fixed text is sent.
    elif reading.asked_price or has_price(reading.reply):
        # A bare "yes" to "is it under 100rb?" quotes a price too, so the model never answers that question.
        turn.say("stock.price.text")
        turn.say(wording.next_question(turn, lead))


def _follow_language(turn: LeadTurn, reading: Reading) -> None:
    """The model may see a change that the runtime missed, but not in a few borrowed words."""
    own = turn.texts.phrases("words.function", turn.language)
    if reading.language and len(words(turn.text)) >= _WORDS_TO_SWITCH and not own.occur_in(turn.text):
        turn.language = reading.language


def _with_answers(turn: LeadTurn, lead: Lead, reading: Reading) -> Lead:
    """Each answer is validated by itself, so that a bad one leaves the others, and the old value, in place."""
    given = {name: getattr(reading, name) for name in Lead.questions()}
    given["pain_points"] = "; ".join(dict.fromkeys(filter(None, reading.pain_points or ())))
    for name, value in given.items():
        others = tuple(each for each in lead.skipped if each != name)
        if value not in (None, ""):
            with suppress(ValidationError):
                lead = turn.records.update(lead, **{name: value}, skipped=others)
        elif name in reading.declined:
            lead = turn.records.update(lead, **{name: None}, skipped=(*others, name))
    urgency = reading.urgency or lead.urgency
    if reading.urgency in (None, "none"):  # Models also write "none" for "nothing new".
        restated = given["pain_points"] or "pain_points" in reading.declined
        urgency = cues.urgency(turn, lead.pain_points or "") if restated else lead.urgency
    return turn.records.update(lead, urgency=urgency, language=turn.language)


def _signals(turn: LeadTurn, lead: Lead, reading: Reading) -> Signals:
    request = reading.request if reading.request in turn.settings.hand_off_on else None
    spam = reading.spam and not lead.answers(turn)
    return Signals(
        asked_question=reading.asked_question or reading.asked_price,
        hand_off="user_requested" if reading.wants_person else request,
        close="not_interested" if reading.not_interested else "spam" if spam else None,
    )
