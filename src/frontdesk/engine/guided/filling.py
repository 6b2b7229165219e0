"""Filling in one form, a question at a time."""

from typing import Any

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form, Question
from frontdesk.core.intake import Intake
from frontdesk.core.messages import Choice
from frontdesk.core.turn import Turn
from frontdesk.engine.guided import answers, buttons, menu
from frontdesk.engine.guided.listening import Heard
from frontdesk.engine.guided.steps import Step, unless_it_ends


class Filling:
    """The methods that return a `Step` say and offer what comes next."""

    def __init__(self, turn: Turn, intake: Intake[Any], form: Form) -> None:
        self.turn = turn
        self.intake = intake
        self.form = form

    def waiting(self, step: Step) -> Question | None:
        """The question that the person was last asked."""
        return self.form.questions().get(step.name or "") if step.kind == "field" else None

    async def hear(self) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.hear(self.turn, self.form))

    async def take_attachments(self) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.attach(self.turn, self.form))

    async def take_answer(self, question: Question, heard: Heard) -> bool:
        """Store the answer, if one was given. False if the question is still open."""
        turn, said = self.turn, heard.statement
        kind, _, argument = (heard.command or "").partition(":")
        tapped = kind == buttons.ANSWER
        if answers.declines(turn, question, said) if said else heard.command == buttons.SKIP:
            if question.ask.required and not self.form.has(question.name):
                turn.say("guided.required")
                return False
            await self._skip([question])
            return True
        if not (tapped or said):
            return False
        try:
            values = (
                answers.tapped(question, argument) if tapped else await answers.typed(turn, question, said)
            )
            earlier = getattr(self.form, question.name) if question.several else ()
            with turn.undone_on_error():
                await self._save(
                    {
                        question.name: tuple(dict.fromkeys([*earlier, *values]))
                        if question.several
                        else values[0]
                    }
                )
        except (ValueError, ToolError):
            default = "guided.pick" if question.fixed_choices or question.ask.attachment else "guided.invalid"
            turn.say(turn.texts.get(question.key("invalid"), turn.language) or default)
            return False
        return not (question.several and tapped)

    async def obey(self, command: str | None, still_open: Question | None) -> Step:
        turn, form = self.turn, self.form
        kind, _, argument = (command or "").partition(":")
        if command == buttons.CHANGE:
            return self.ask_which_field()
        if kind == buttons.FIELD and (question := form.questions().get(argument)):
            if question.several and not question.ask.attachment:
                await self._save({question.name: ()})
            return self._ask(question, afresh=True)
        if command == buttons.FINISH:
            await self._skip([each for each in form.missing() if not each.ask.required])
            if missing := form.missing_required():
                turn.say("guided.still_needed", labels=", ".join(each.label(turn) for each in missing))
            return await self.go_on()
        if command == buttons.REVIEW:
            turn.say(
                "guided.so_far" if form.answers(turn) else "guided.nothing_yet", answers=form.read_back(turn)
            )
        return self._ask(still_open) if still_open else await self.go_on()

    async def go_on(self) -> Step:
        turn, form = self.turn, self.form
        if form.status != "pending":
            turn.say("guided.saved" if form.id in turn.records.changes else "guided.menu")
            return await menu.offer(turn)
        if missing := form.missing():
            return self._ask(missing[0])
        await self.intake.finish(turn, form)
        return Step("read_back" if turn.draft.consent else "menu", form.id)

    def ask_which_field(self) -> Step:
        turn = self.turn
        turn.say("guided.which_field")
        turn.offer(
            Choice(f"{buttons.FIELD}:{each.name}", each.label(turn)) for each in self.form.applicable()
        )
        turn.offer([buttons.button(turn, buttons.CARRY_ON)])
        return Step("which_field", self.form.id)

    def _ask(self, question: Question, *, afresh: bool = False) -> Step:
        turn = self.turn
        adding = question.several and self.form.has(question.name) and not afresh
        turn.say("guided.more" if adding else self.intake.prompt(turn, self.form, question.name))
        turn.offer(answers.choices(turn, self.form, question))
        return Step("field", self.form.id, question.name)

    async def _skip(self, questions: list[Question]) -> None:
        await self._save(
            {"skipped": tuple(dict.fromkeys([*self.form.skipped, *(each.name for each in questions)]))}
        )

    async def _save(self, values: dict[str, object]) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.save(self.turn, self.form, **values))
