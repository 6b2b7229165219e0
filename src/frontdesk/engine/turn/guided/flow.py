"""One turn of guided mode: take what the messages give, then ask the next thing."""

from dataclasses import asdict
from typing import Any

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form, Question
from frontdesk.core.texts import escape
from frontdesk.engine.turn.guided import buttons
from frontdesk.engine.turn.guided import menu
from frontdesk.engine.turn.guided.filling import Filling
from frontdesk.engine.turn.guided.listening import Heard, acknowledge_attachments, listen
from frontdesk.engine.turn.guided.questions import answer_question
from frontdesk.engine.turn.guided.steps import Ended, Step, unless_it_ends
from frontdesk.engine.turn.attempt import Run


async def guide(run: Run, stored: dict[str, Any] | None, *, declined: bool) -> None:
    """`stored` is the step that the last turn left. `declined` is a no to a confirmation."""
    turn = run.turn
    turn.guided, run.trace.mode = True, "guided"
    if run.last_said is None:
        intake = turn.assistant.intake
        turn.say(intake.greeting(turn) if intake else turn.translate("greeting", title=turn.title))
    elif stored is None and run.deployment.chain:
        turn.say("guided.outage")
    try:
        step = await _Guide(run, Step(**stored) if stored else Step("nothing")).answer(declined)
    except Ended:
        return
    except ToolError as error:
        turn.say(escape(error.args[0]))
        step = await menu.offer(turn)
    run.state["guided"] = asdict(step)


async def offer_menu(run: Run) -> None:
    """Put the menu under a reply that the runtime made."""
    run.state["guided"] = asdict(await menu.offer(run.turn))


async def resume(run: Run, form_id: str) -> None:
    """Ask a form's next question unprompted, so that the next message is taken as its answer."""
    intake = run.turn.assistant.intake
    if intake and (form := await run.turn.records.get(intake.form, form_id)):
        run.state["guided"] = asdict(await Filling(run.turn, intake, form).go_on())


class _Guide:
    def __init__(self, run: Run, step: Step) -> None:
        self.run = run
        self.turn = run.turn
        self.intake = run.turn.assistant.intake
        self.step = step
        self.filling: Filling | None = None

    async def answer(self, declined: bool) -> Step:
        turn = self.turn
        await self._find_form()
        acknowledge_attachments(turn)
        if self.filling:
            await self.filling.take_attachments()
            await self.filling.hear()
        elif turn.files("image") and (note := turn.texts.get("guided.photos_wait", turn.language)):
            turn.say(note)

        waiting = self.filling.waiting(self.step) if self.filling else None
        heard = listen(self.run, self.step, waiting)
        if turn.hazards:
            step = await self.filling.pause(waiting, heard, self.step) if self.filling else Step("paused")
            turn.say("guided.safety_first")
            turn.offer([buttons.button(turn, buttons.CARRY_ON), buttons.button(turn, buttons.PERSON)])
            return step
        if declined and self.step.kind == "read_back":
            return await self._obey(buttons.CHANGE)
        if declined:
            turn.say("declined")
            return await self._obey(None)
        return await self._act(heard, waiting)

    async def _find_form(self) -> None:
        if self.intake is None:
            return
        form = await self.turn.records.get(self.intake.form, self.step.form) if self.step.form else None
        if self.step.form and form is None:  # Staff have deleted it, so the question no longer stands.
            self.step = Step("menu")
        self._turn_to(form or await unless_it_ends(self.turn, self.intake.current(self.turn)))

    def _turn_to(self, form: Form | None) -> None:
        self.filling = Filling(self.turn, self.intake, form) if self.intake and form else None

    async def _act(self, heard: Heard, waiting: Question | None) -> Step:
        turn, command, question = self.turn, heard.command, heard.question
        if command == buttons.PERSON:
            turn.hand_off("user_requested")
            raise Ended
        if self.step.kind == "entry" and command is None and (heard.statement or question):
            return await self._run_entry(self.step.name or "", turn.text)
        if self.filling and waiting and await self.filling.take_answer(waiting, heard, self.step):
            waiting = None
        elif waiting is None and command is None and heard.statement:
            command = self._implied_by(heard.statement)
            if command is None and self.filling is None and (self.run.last_said or self.intake is None):
                question = f"{question} {heard.statement}".strip()

        answered = not question or await unless_it_ends(
            turn, answer_question(self.run, question), may_speak=True
        )
        step = await self._obey(
            command, waiting or (self.filling.unpause(self.step) if self.filling else None)
        )
        if not answered and all(each.id != buttons.PERSON for each in turn.draft.choices):
            turn.offer([buttons.button(turn, buttons.PERSON)])
        return step

    def _implied_by(self, statement: str) -> str | None:
        """What words mean when no question of the form is waiting for them."""
        texts = self.turn.texts
        if self.filling:
            # With questions still to come, words that name no field lead back to those.
            choosing = self.step.kind == "which_field" and not self.filling.form.missing()
            return buttons.CHANGE if choosing or self.step.kind == "read_back" else None
        agreed = self.step.kind == "greeting" and texts.says(statement, "words.yes")
        return buttons.START if self.intake and (agreed or texts.mentions(statement, "words.start")) else None

    async def _obey(self, command: str | None, still_open: Question | None = None) -> Step:
        turn = self.turn
        kind, _, argument = (command or "").partition(":")
        if kind == buttons.ENTRY:
            name, _, argument = argument.partition(":")
            return await self._run_entry(name, argument)
        if command == buttons.START and self.intake and (self.filling is None or self.intake.repeats):
            self._turn_to(await unless_it_ends(turn, self.intake.start(turn), may_speak=True))
            still_open = None
        if self.filling is None or command == buttons.MENU:
            return await self._show_menu()
        return await self.filling.obey(command, still_open)

    async def _run_entry(self, name: str, argument: str) -> Step:
        turn = self.turn
        if name in turn.assistant.menu and await menu.run_entry(turn, turn.assistant.menu[name], argument):
            return Step("entry", name=name)
        chosen = turn.draft.form_id
        self._turn_to(await turn.records.get(self.intake.form, chosen) if self.intake and chosen else None)
        if self.filling is None:
            return await (menu.offer(turn) if turn.settled else self._show_menu())
        await self.filling.take_attachments()
        return self.filling.ask_which_field()

    async def _show_menu(self) -> Step:
        first = self.run.last_said is None
        self.turn.say("guided.first_menu" if first else "guided.menu")
        step = await menu.offer(self.turn)
        return Step("greeting") if first else step
