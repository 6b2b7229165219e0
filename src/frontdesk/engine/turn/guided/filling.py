"""Filling in one form, a question at a time."""

from textwrap import shorten
from typing import Any

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form, Question
from frontdesk.core.intake import Intake
from frontdesk.core.messages import Choice
from frontdesk.core.state import Step
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.guided import answers, buttons, menu
from frontdesk.engine.turn.guided.listening import Heard
from frontdesk.engine.turn.guided.steps import unless_it_ends

_QUOTED = 200


class _Doubted(Exception):
    pass


class Filling:
    """The methods that return a `Step` say and offer what comes next."""

    def __init__(self, turn: Turn, intake: Intake[Any], form: Form) -> None:
        self.turn = turn
        self.intake = intake
        self.form = form
        self.held: str | None = None
        self.afresh = False

    def waiting(self, step: Step) -> Question | None:
        """The question that the person was last asked."""
        return self.form.questions().get(step.name or "") if step.kind == "field" else None

    async def hear(self) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.hear(self.turn, self.form))

    async def take_attachments(self) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.attach(self.turn, self.form))

    async def take_answer(self, question: Question, heard: Heard, step: Step) -> bool:
        """Store the answer, if one was given. False if the question is still open."""
        turn, vouched = self.turn, heard.command == buttons.KEEP
        said = heard.statement or (step.held if vouched else "") or ""
        kind, _, argument = (heard.command or "").partition(":")
        tapped = kind == buttons.ANSWER
        self.afresh = step.afresh or heard.command == buttons.REPLACE
        if answers.declines(turn, question, said) if said else heard.command == buttons.SKIP:
            if question.ask.required and not self.form.has(question.name):
                turn.say("guided.required")
                return False
            if self.afresh and question.several and not question.ask.required:
                await self._save({question.name: ()})
            await self._skip([question])
            return True
        if not (tapped or said):
            self.held = heard.question if question.ask.own_words else None  # "Roof gone, what now?"
            return False
        try:
            values = (
                answers.tapped(question, argument) if tapped else await answers.typed(turn, question, said)
            )
            with turn.undone_on_error():
                form = await self._saved({question.name: self._joined(question, values)})
                if not (tapped or vouched) and question.ask.doubt and question.ask.doubt(turn, said):
                    raise _Doubted
                self.form = form
        except _Doubted:
            self.held = said
            return False
        except (ValueError, ToolError):
            default = "guided.pick" if question.fixed_choices or question.ask.attachment else "guided.invalid"
            turn.say(turn.texts.get(question.key("invalid"), turn.language) or default)
            return False
        self.afresh = False
        return not (question.several and tapped)

    async def pause(self, question: Question | None, heard: Heard, step: Step) -> Step:
        """Nothing is asked after a hazard, but it may be a false alarm, so the answer is not lost."""
        if question is None:
            return Step("paused", self.form.id)
        said = f"{heard.statement} {heard.question}".strip()
        if question.ask.own_words or (heard.command or "").startswith(buttons.ANSWER):
            await self.take_answer(question, Heard(heard.command, "", said), step)
        elif not question.ask.attachment:
            self.held = heard.statement
        return Step("paused", self.form.id, question.name, self.held)

    def unpause(self, step: Step) -> Question | None:
        """The question that a hazard interrupted."""
        if step.kind != "paused":
            return None
        self.held = step.held
        return self.form.questions().get(step.name or "")

    async def obey(self, command: str | None, still_open: Question | None) -> Step:
        turn, form = self.turn, self.form
        kind, _, argument = (command or "").partition(":")
        if command == buttons.CHANGE:
            return self.ask_which_field()
        if kind == buttons.FIELD and (question := form.questions().get(argument)):
            self.held, self.afresh = None, question.several
            return self._ask(question)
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
        self.held, self.afresh = None, False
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

    def _ask(self, question: Question) -> Step:
        turn, form = self.turn, self.form
        if self.held:
            turn.say("guided.held", said=_quoted(self.held))
            turn.offer([buttons.button(turn, buttons.KEEP)])
        adding = form.has(question.name) and not self.afresh
        if adding and question.ask.own_words:
            turn.say("guided.add_to", said=_quoted(getattr(form, question.name)))
        else:
            more = adding and question.several
            turn.say("guided.more" if more else self.intake.prompt(turn, form, question.name))
        turn.offer(answers.choices(turn, form, question, afresh=self.afresh))
        return Step("field", form.id, question.name, self.held, self.afresh and not question.ask.attachment)

    def _joined(self, question: Question, values: list[object]) -> object:
        """The field's value, with the new answer in it."""
        answer = tuple(values) if question.several else values[0]
        return answer if self.afresh else question.added(getattr(self.form, question.name), answer)

    async def _skip(self, questions: list[Question]) -> None:
        await self._save({"skipped": self.form.skipped_with(*(each.name for each in questions))})

    async def _save(self, values: dict[str, object]) -> None:
        self.form = await self._saved(values)

    async def _saved(self, values: dict[str, object]) -> Form:
        form: Form = await unless_it_ends(self.turn, self.intake.save(self.turn, self.form, **values))
        return form


def _quoted(text: str) -> str:
    return shorten(text[: 2 * _QUOTED], _QUOTED, placeholder="…")
