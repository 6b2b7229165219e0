"""The one model call of a turn: what it returns, and what code makes of that."""

from contextlib import suppress
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from frontdesk import ToolError, check_dates, words
from frontdesk.assistants.leads import meanings, wording
from frontdesk.assistants.leads.finding import lead_of
from frontdesk.assistants.leads.lead import BaseLead, Lead, Urgency
from frontdesk.assistants.leads.prices import amounts
from frontdesk.assistants.leads.settings import Request
from frontdesk.assistants.leads.stages import Signals
from frontdesk.assistants.leads.turns import LeadTurn, move_on

_WORDS_TO_SWITCH = 4


class _HerAnswers(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str | None = None
    business_type: str | None = None
    team_size: int | None = None
    """People who answer chats, not headcount. May be 0."""
    pain_points: list[str] | None = None
    """The whole list as it now stands."""
    goals: str | None = None
    urgency: Urgency | None = None
    """high: overwhelmed, slow replies, lost customers, complaints. medium: busy, growing, manual. low: curious."""


class Reading(BaseModel):
    """What the model returns besides the answers."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    declined: list[str] = []
    asked_question: bool = False
    asked_price: bool = False
    asked_data_use: bool = False
    wants_person: bool = False
    """They ask to talk to a human, or to have their data deleted."""
    request: Request | None = None
    """Only if they ask us to start one now: a demo or trial, a formal quote, API or setup help, or a purchase. \
Asking whether one exists, or how it works, is a question and no request."""
    not_interested: bool = False
    opt_out: bool = False
    """They ask not to be messaged again."""
    spam: bool = False
    language: Literal["id", "en"] | None = None
    """Of your reply."""
    reply: str


def reading_type(form: type[BaseLead]) -> type[Reading]:
    """The answers come first and the reply last, so that the model has read the message before it replies."""
    names: Any = Literal[tuple(form.questions())]
    bases: Any = (Reading, _HerAnswers if form is Lead else _their_answers(form))
    return create_model(
        "Reading",
        __base__=bases,
        __doc__="Fill a field only if their latest message gives or corrects it.",
        declined=(list[names], Field([], description="What they refuse to say, have none of, or take back.")),
    )


def _their_answers(form: type[BaseLead]) -> type[BaseModel]:
    """Without the questions' bounds and patterns, so that one bad answer does not cost the whole reading."""
    fields: dict[str, Any] = {}
    for name, question in form.questions().items():
        if not question.ask.attachment:
            item: Any = question.type
            choices = (f"{each}: {form.labels[question.key('choice', each)]}." for each in get_args(item))
            description = " ".join([form.model_fields[name].description or "", *choices])
            fields[name] = (
                (list[item] if question.several else item) | None,
                Field(None, description=description),
            )
    return create_model("Answers", **fields)


async def act_on(turn: LeadTurn, reading: Reading) -> None:
    _follow_language(turn, reading)
    lead = _with_answers(turn, await lead_of(turn), reading)
    if reading.opt_out:
        turn.opt_out()
        return
    lead = move_on(turn, lead, _signals(turn, lead, reading))
    if lead.reason == "spam":
        turn.stay_silent()
    elif turn.settled:
        if await _oversteps_on_price(turn, reading):
            turn.stay_silent()  # Only the fixed text is sent.
    else:
        if reading.asked_data_use:
            turn.say(wording.data_use(turn))
        if await _oversteps_on_price(turn, reading):
            turn.say("stock.price.text")
        if turn.settled:
            turn.say(wording.next_question(turn, lead))


async def _oversteps_on_price(turn: LeadTurn, reading: Reading) -> bool:
    given = amounts(reading.reply)
    if not turn.settings.quote_prices:
        # A bare "yes" to "is it under 100rb?" quotes a price too, so the model never answers that question.
        return reading.asked_price or bool(given)
    given -= amounts(turn.settings.about)
    passages = await turn.finder.search(turn.text) if given and turn.finder else []
    return bool(given.difference(*(amounts(each.text) for each in passages)))


def _follow_language(turn: LeadTurn, reading: Reading) -> None:
    """The model may see a change that the runtime missed, but not in a few borrowed words."""
    own = turn.texts.phrases("words.function", turn.language)
    if reading.language and len(words(turn.text)) >= _WORDS_TO_SWITCH and not own.occur_in(turn.text):
        turn.language = reading.language


def _with_answers(turn: LeadTurn, lead: BaseLead, reading: Reading) -> BaseLead:
    """Each answer is validated by itself, so that a bad one leaves the others, and the old value, in place."""
    given = {name: getattr(reading, name, None) for name in lead.questions()}
    if isinstance(reading, _HerAnswers):
        given["pain_points"] = "; ".join(dict.fromkeys(filter(None, reading.pain_points or ())))
    for name, question in lead.questions().items():
        value, others = given[name], tuple(each for each in lead.skipped if each != name)
        if question.ask.attachment and (files := turn.files(question.ask.attachment)):
            value = question.added(getattr(lead, name), files)
        if value not in (None, "", []):
            with suppress(ValidationError, ToolError):
                check_dates(turn.settings.questions, {name: value}, turn.now.date())
                lead = turn.records.update(lead, **{name: value}, skipped=others)
        elif name in reading.declined:
            empty = () if question.several else None
            lead = turn.records.update(lead, **{name: empty}, skipped=(*others, name))
    if isinstance(reading, _HerAnswers) and isinstance(lead, Lead):
        lead = turn.records.update(lead, urgency=_urgency(turn, lead, reading))
    return turn.records.update(lead, language=turn.language)


def _urgency(turn: LeadTurn, lead: Lead, reading: _HerAnswers) -> Urgency:
    if reading.urgency and reading.urgency != "none":  # Models also write "none" for "nothing new".
        return reading.urgency
    if not lead.pain_points and "pain_points" in lead.skipped:
        return "none"
    return meanings.urgency(turn, lead.pain_points or "") if any(reading.pain_points or ()) else lead.urgency


def _signals(turn: LeadTurn, lead: BaseLead, reading: Reading) -> Signals:
    request = reading.request if reading.request in turn.settings.hand_off_on else None
    spam = reading.spam and not lead.answers(turn)
    return Signals(
        asked_question=reading.asked_question or reading.asked_price or reading.asked_data_use,
        hand_off="user_requested" if reading.wants_person else request,
        close="not_interested" if reading.not_interested else "spam" if spam else None,
    )
