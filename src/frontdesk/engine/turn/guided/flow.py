"""One turn of guided mode: take what the messages give, then ask the next thing."""

from collections.abc import Awaitable, Callable
from functools import partial

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form, Question
from frontdesk.core.messages import Message
from frontdesk.core.state import Step
from frontdesk.core.texts import escape
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.attempt import Attempt, Response
from frontdesk.engine.turn.guided import buttons, menu
from frontdesk.engine.turn.guided.filling import Filling
from frontdesk.engine.turn.guided.listening import Heard, acknowledge_attachments, listen
from frontdesk.engine.turn.guided.questions import Outcome, answer_question, show_topic
from frontdesk.engine.turn.guided.steps import Ended, unless_it_ends


async def answer(attempt: Attempt, *, declined: bool) -> Response:
    """`declined` is a no to a confirmation."""
    turn, asked, last_said = attempt.turn, attempt.conversation.state.step, attempt.snapshot.last_said
    turn.guided, attempt.trace.mode = True, "guided"
    if last_said is None:
        intake = turn.assistant.intake
        turn.say(intake.greeting(turn) if intake else turn.translate("greeting", title=turn.title))
    elif asked is None and attempt.deployment.model_names:
        turn.say("guided.outage")
    outcomes: list[Outcome] = []

    async def look_up(question: str) -> bool:
        outcomes.append(await answer_question(attempt, question))
        return outcomes[-1] == "answered"

    try:
        step: Step | None = await _Guide(
            turn, asked or Step("nothing"), last_said, look_up, partial(show_topic, attempt)
        ).answer(declined)
    except Ended:
        step = None
    except ToolError as error:
        turn.say(escape(error.args[0]))
        step = await menu.offer(turn)
    return Response(step=step, unanswered="not_found" in outcomes or "unsure" in outcomes)


async def after_consent(attempt: Attempt) -> Response:
    """Put the menu under the reply to a confirmation."""
    return Response(step=await menu.offer(attempt.turn))


async def resume(turn: Turn, form_id: str) -> Step | None:
    """Ask a form's next question unprompted, so that the next message is taken as its answer."""
    intake = turn.assistant.intake
    if intake and (form := await turn.records.get(intake.form, form_id)):
        return await Filling(turn, intake, form).go_on()
    return None


class _Guide:
    def __init__(
        self,
        turn: Turn,
        step: Step,
        last_said: Message | None,
        look_up: Callable[[str], Awaitable[bool]],
        show_topic: Callable[[str], Awaitable[None]],
    ) -> None:
        """`look_up` says something about a question, and gives False if that was only that we cannot answer."""
        self.turn = turn
        self.last_said = last_said
        self.look_up = look_up
        self.show_topic = show_topic
        self.intake = turn.assistant.intake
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
        heard = listen(turn, self.last_said, self.step, waiting)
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
        if command and command.startswith(f"{buttons.TOPIC}:"):
            await self.show_topic(command.partition(":")[2])
            command = None
        if self.step.kind == "entry" and command is None and (heard.statement or question):
            return await self._run_entry(self.step.name or "", turn.text)
        if self.filling and waiting and await self.filling.take_answer(waiting, heard, self.step):
            waiting = None
        elif waiting is None and command is None and heard.statement:
            command = self._implied_by(heard.statement)
            if command is None and self.filling is None and (self.last_said or self.intake is None):
                question = f"{question} {heard.statement}".strip()

        answered = not question or await unless_it_ends(turn, self.look_up(question), may_speak=True)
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
        first = self.last_said is None
        self.turn.say("guided.first_menu" if first else "guided.menu")
        step = await menu.offer(self.turn)
        return Step("greeting") if first else step
