"""Sarah without a model: the same lead and the same stages, a question at a time."""

import asyncio
from collections.abc import Sequence

from frontdesk import Choice, Clause, Intake, Markdown, Tool, check_dates, escape, find_names
from frontdesk.assistants.leads import meanings, team, wording
from frontdesk.assistants.leads.finding import lead_of
from frontdesk.assistants.leads.lead import COMMON_GOALS, COMMON_PAINS, BaseLead, Lead
from frontdesk.assistants.leads.prices import has_price
from frontdesk.assistants.leads.turns import LeadTurn, move_on

_SURELY_ANOTHER = 0.85


class LeadIntake(Intake[BaseLead]):
    repeats = False

    async def current(self, turn: LeadTurn) -> BaseLead:
        return await lead_of(turn)

    def greeting(self, turn: LeadTurn) -> Markdown:
        return wording.greeting(turn)

    def prompt(self, turn: LeadTurn, form: BaseLead, name: str) -> Markdown:
        hint = turn.texts.get(f"form.{name}.hint", turn.language) or ""
        question = Markdown(f"{wording.question(turn, name)} {hint}".strip())
        before = turn.records.as_stored(form)
        if form.name and not (before and before.name == form.name):
            return Markdown(f"{wording.fixed(turn, 'nice_to_meet', form)} {question}")
        return question

    def say_back(self, turn: LeadTurn, form: BaseLead, names: Sequence[str]) -> Markdown | None:
        """A name is said back in her greeting."""
        noted = [f"{label}: {value}" for label, value in form.answers(turn, set(names) - {"name"})]
        return turn.translate("noted", answers="; ".join(noted)) if noted else None

    async def hear(self, turn: LeadTurn, form: BaseLead) -> BaseLead:
        form = await lead_of(turn)  # The one that was last asked about may have been merged into another.
        signals = await asyncio.to_thread(meanings.signals, turn, form)  # The first call trains.
        # A warm lead may be changing an answer. Whether their questions have stopped is for `finish` to say.
        if form.stage == "scoring" and not (signals.hand_off or signals.close):
            return form
        return move_on(turn, form, signals)

    def pick_out(
        self, turn: LeadTurn, form: BaseLead, said: Sequence[Clause], asked: str | None
    ) -> dict[str, object] | None:
        [clause, *others] = said
        if others or asked is None or not isinstance(form, Lead):
            return None
        if asked not in ("name", "team_size"):
            return {asked: clause.text} if team.says_none(turn, clause.text) else None
        # A reply that only half reads like the answer to another question is more likely a poor one to this.
        if clause.topic in (None, asked) or clause.scores[clause.meaning] >= _SURELY_ANOTHER:
            return None
        if asked == "name":
            names = [each for each in find_names(turn, clause.text) if each.sure]
            return {asked: names[0].value} if names and names[0].end == len(clause.text) else None
        try:
            return {asked: team.team_size(turn, clause.text)}
        except ValueError:
            return {}

    async def save(self, turn: LeadTurn, form: BaseLead, **answers: object) -> BaseLead:
        check_dates(turn.settings.questions, answers, turn.now.date())
        if isinstance(form, Lead):
            answers = _tidied(turn, form, answers)
        answers.setdefault("skipped", tuple(name for name in form.skipped if name not in answers))
        return move_on(turn, turn.records.update(form, **answers), meanings.signals(turn, form))

    async def finish(self, turn: LeadTurn, form: BaseLead) -> None:
        lead = move_on(turn, form, meanings.signals(turn, form))
        if lead.stage != "scoring":
            return
        if lead.turns == lead.stage_began_on_turn:
            turn.say(wording.fixed(turn, "warm.any_questions", lead))
        else:
            about_to_ask = turn.texts.says(turn.text, "signals.has_a_question")
            turn.say(wording.fixed(turn, "warm.go_ahead" if about_to_ask else "warm.more_questions"))
        turn.offer([Choice("leads:no_questions", turn.translate("warm.no_questions"))])

    def tools(self) -> list[Tool]:
        return []


def _tidied(turn: LeadTurn, lead: Lead, answers: dict[str, object]) -> dict[str, object]:
    """Pain points get their urgency, and a button's label is stored as if they had typed it."""
    changes = dict(answers)
    if isinstance(business := answers.get("business_type"), str) and not (lead.name or "name" in answers):
        for span in find_names(turn, business, asked=False):  # "Aku Mira jualan mukena" gives both.
            if span.sure and span.start and (rest := business[span.end :].strip()):
                changes |= {"name": span.value, "business_type": rest}
    if "pain_points" in answers:
        pain = str(answers["pain_points"] or "")
        changes["urgency"] = COMMON_PAINS.get(pain) or meanings.urgency(turn, pain)
    for name in answers.keys() & {"business_type", "goals"}:
        if team.says_none(turn, str(answers[name])):  # "Ga ada" would earn points as an answer.
            changes |= {name: None, "skipped": lead.skipped_with(name)}
    for name, buttons in (("pain_points", COMMON_PAINS), ("goals", COMMON_GOALS)):
        if answers.get(name) in buttons:
            changes[name] = lead.questions()[name].show(turn, answers[name])
    return changes


async def stock_answer(turn: LeadTurn, question: str) -> bool | None:
    """What she says of herself, of data and of prices. Any other question goes to the FAQ."""
    settings, found = turn.settings, meanings.signals_in(turn, question)
    topics = [each for each in meanings.STOCK_QUESTIONS if each in found]
    quoting = settings.quote_prices and "price" in topics
    if quoting:
        topics.remove("price")
    if settings.about and ("about" in topics or (quoting and has_price(settings.about))):
        turn.say(escape(wording.about(settings)))
    for topic in topics:
        turn.say(wording.data_use(turn) if topic == "data_use" else f"stock.{topic}.text")
    return True if topics and not quoting else None
