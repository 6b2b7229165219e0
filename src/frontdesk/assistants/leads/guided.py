"""Sarah without a model: the same lead and the same stages, a question at a time."""

from frontdesk import Choice, Intake, Markdown, Tool, check_dates, escape
from frontdesk.assistants.leads import answers, cues, wording
from frontdesk.assistants.leads.finding import lead_of
from frontdesk.assistants.leads.lead import COMMON_GOALS, COMMON_PAINS, BaseLead, Lead
from frontdesk.assistants.leads.turns import LeadTurn, move_on

_STOCK_ANSWERS = ("about", "price", "bot")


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

    async def hear(self, turn: LeadTurn, form: BaseLead) -> BaseLead:
        form = await lead_of(turn)  # The one that was last asked about may have been merged into another.
        if form.stage == "greeting" and isinstance(form, Lead):
            urgency = cues.urgency(turn, turn.text, unlisted="none")
            name = answers.introduced_name(turn, turn.text) or form.name
            form = turn.records.update(form, name=name, urgency=urgency)
        signals = cues.signals(turn, form)
        # A warm lead may be changing an answer. Whether their questions have stopped is for `finish` to say.
        if form.stage == "scoring" and not (signals.hand_off or signals.close):
            return form
        return move_on(turn, form, signals)

    async def save(self, turn: LeadTurn, form: BaseLead, **answers: object) -> BaseLead:
        check_dates(turn.settings.questions, answers, turn.now.date())
        if isinstance(form, Lead) and isinstance(pain := answers.get("pain_points"), str):
            unlisted = form.urgency if form.urgency != "none" and not form.pain_points else "low"
            answers["urgency"] = COMMON_PAINS.get(pain) or cues.urgency(turn, pain, unlisted=unlisted)
        for name, buttons in (("pain_points", COMMON_PAINS), ("goals", COMMON_GOALS)):
            if isinstance(form, Lead) and answers.get(name) in buttons:
                answers[name] = form.questions()[name].show(turn, answers[name])
        answers.setdefault("skipped", tuple(name for name in form.skipped if name not in answers))
        for name in answers.keys() & {"business_type", "goals"}:
            if turn.texts.says(str(answers[name]), "answers.none"):  # It would earn points as an answer.
                answers = {name: None, "skipped": form.skipped_with(name)}
        return move_on(turn, turn.records.update(form, **answers), cues.signals(turn, form))

    async def finish(self, turn: LeadTurn, form: BaseLead) -> None:
        lead = move_on(turn, form, cues.signals(turn, form))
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


async def stock_answer(turn: LeadTurn, question: str) -> bool | None:
    """What she says of herself and of prices. Any other question goes to the FAQ."""
    topics = [each for each in _STOCK_ANSWERS if turn.texts.mentions(question, f"stock.{each}.phrases")]
    if "about" in topics and turn.settings.about:
        turn.say(escape(wording.about(turn.settings)))
    for topic in topics:
        turn.say(f"stock.{topic}.text")
    return bool(topics) or None
