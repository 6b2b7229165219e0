"""One turn of guided mode: keep the person's words, take what they answer, do what they ask, and ask on."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form
from frontdesk.core.meanings import SURE, Clause
from frontdesk.core.messages import Message
from frontdesk.core.state import Step
from frontdesk.core.texts import escape
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.attempt import Attempt, Response
from frontdesk.engine.turn.guided import buttons, menu
from frontdesk.engine.turn.guided.filling import Filling
from frontdesk.engine.turn.guided.listening import OPENINGS, Heard, acknowledge_attachments, listen, read
from frontdesk.engine.turn.guided.questions import Outcome, answer_question, show_topic
from frontdesk.engine.turn.guided.steps import Ended, unless_it_ends
from frontdesk.engine.turn.guided.understanding import swapped, understand

_UNFILED = "guided.unfiled"
"""The key in a conversation's memory of the messages that wait for a form to be started."""
_MOST_UNFILED = 50
_A_HINT = 0.2
_COMMANDS = {"menu": buttons.MENU, "review": buttons.REVIEW, "finish": buttons.FINISH}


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
    """Under the reply to a confirmation, put the rest of a form that was completed early, or else the menu."""
    turn, step, intake = attempt.turn, attempt.conversation.state.step, attempt.turn.assistant.intake
    if intake and intake.completes_early and step and step.kind == "read_back" and step.form:
        form = await turn.records.get(intake.form, step.form)
        if form and form.status == "completed" and form.missing() and not turn.draft.consent:
            turn.say("guided.the_rest")
            return Response(step=await Filling(turn, intake, form, step).go_on())
    return Response(step=await menu.offer(turn))


async def resume(turn: Turn, form_id: str) -> Step | None:
    """Ask a form's next question unprompted, so that the next message is taken as its answer."""
    intake = turn.assistant.intake
    if intake and (form := await turn.records.get(intake.form, form_id)):
        return await Filling(turn, intake, form, Step("nothing")).go_on()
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
        self.step = step
        self.last_said = last_said
        self.look_up = look_up
        self.show_topic = show_topic
        self.intake = turn.assistant.intake
        self.filling: Filling | None = None
        self.resting = False
        """Whether the form was sent earlier, and is in hand only because the person's words may be about it."""
        self.needs_a_person = False

    async def answer(self, declined: bool) -> Step:
        turn = self.turn
        await self._find_form()
        acknowledge_attachments(turn)
        waiting = self.filling.waiting if self.filling else None
        heard = await asyncio.to_thread(listen, turn, self.last_said, self.step, waiting)
        if (
            self.step.kind == "entry"
            and heard.written
            and not (heard.button or heard.means("person", "menu"))
        ):
            return await self._run_entry(self.step.name or "", turn.text)
        await self._choose_form(heard)
        await self._keep(heard.written)
        if self.filling and not self.resting:
            await self.filling.take_attachments()
            await self.filling.hear()
        elif turn.files("image") and (note := turn.texts.get("guided.photos_wait", turn.language)):
            turn.say(note)
        if self.filling and (self._may_change() or not self.resting):
            await self.filling.take(heard)

        if turn.hazards:
            step = self.filling.pause() if self.filling and not self.resting else Step("paused")
            turn.say("guided.safety_first")
            turn.offer([buttons.button(turn, buttons.CARRY_ON), buttons.button(turn, buttons.PERSON)])
            return step
        if declined and self.step.kind != "read_back":
            turn.say("declined")
        step = await self._act(heard, buttons.CHANGE if declined and self.step.kind == "read_back" else None)
        if (
            self.needs_a_person
            and not turn.draft.consent
            and all(each.id != buttons.PERSON for each in turn.draft.choices)
        ):
            turn.offer([buttons.button(turn, buttons.PERSON)])
        return replace(step, held=turn.text) if step.guesses and not step.held else step

    async def _find_form(self) -> None:
        if self.intake is None:
            return
        form = await self.turn.records.get(self.intake.form, self.step.form) if self.step.form else None
        if self.step.form and form is None:  # Staff have deleted it, so the question no longer stands.
            self.step = Step("menu")
        self._turn_to(form or await unless_it_ends(self.turn, self.intake.current(self.turn)))

    def _turn_to(self, form: Form | None, *, resting: bool = False) -> None:
        self.filling = Filling(self.turn, self.intake, form, self.step) if self.intake and form else None
        self.resting = resting and form is not None

    async def _choose_form(self, heard: Heard) -> None:
        """Start a form if they want one. Otherwise their words are about the one in hand, or their latest."""
        turn, intake = self.turn, self.intake
        if intake is None:
            return
        if (
            not turn.hazards
            and (self.filling is None or intake.repeats)
            and await self._wants_to_start(heard)
        ):
            # The words that were offered as a change to one form begin the next.
            earlier = [self.step.held] if heard.button and self.step.guesses and self.step.held else []
            earlier = [*turn.memory.get(_UNFILED, ()), *earlier]
            self.step = Step("nothing")
            form = await unless_it_ends(turn, intake.start(turn), may_speak=True)
            self.filling, self.resting = Filling(turn, intake, form, self.step), False
            await self._keep(earlier)
            for each in earlier:
                await self.filling.take_words(await asyncio.to_thread(read, turn, [each]))
        elif heard.written and (self.filling is None or turn.texts.contains(turn.text, "words.instead_of")):
            forms: list[Form] = sorted(await turn.records.find(intake.form), key=lambda form: form.updated_at)
            corrected = [form for form in forms if intake.may_change(form) and swapped(turn, form, turn.text)]
            if self.filling and (not corrected or self.filling.form in corrected):
                return
            sent = [form for form in forms if form.status == "completed" and not turn.files("image")]
            self._turn_to(next(reversed(corrected or sent), None), resting=True)

    async def _wants_to_start(self, heard: Heard) -> bool:
        assert self.intake is not None
        if heard.button or heard.means("person"):
            return heard.button == buttons.START
        if self.filling:
            # Until their form is sent, a wish to start only repeats itself.
            form = self.filling.form
            wishes = ("another",) if form.status == "pending" else ("another", "start")
            # Beside an address, a hint is enough: "and the rental is at ...".
            least = _A_HINT if any(passage.addresses for passage in heard.passages) else SURE
            wished = any(clause.scores.get(wish, 0) >= least for clause in heard.clauses for wish in wishes)
            return wished and not any(each.holds for each in form.missing_required())
        if heard.means("menu.cancel_form") or await self._corrects_a_sent_form(heard):
            return False
        if heard.means(*self.intake.started_by, "another") or (
            self.step.kind == "greeting" and heard.replies("yes")
        ):
            return True
        if any(clause.meaning.startswith("menu.") for clause in heard.clauses):
            return False
        # Two answers that nobody asked for are a form half filled in, unless they are about one that was sent.
        blank, answered = self.intake.form(), set[str]()
        for passage in heard.passages:
            answered |= (await asyncio.to_thread(understand, self.turn, blank, passage, None)).answers.keys()
        required = [question for question in blank.missing_required() if question.name in answered]
        if len(required) < 2:
            return False
        return not (self.intake.completes_early and await self._has_one_to_change())

    async def _corrects_a_sent_form(self, heard: Heard) -> bool:
        """ "Sorry, I want a small one" is no second order."""
        hinted = any(clause.scores.get("change", 0) >= _A_HINT for clause in heard.clauses)
        return hinted and not heard.means("another") and await self._has_one_to_change()

    async def _has_one_to_change(self) -> bool:
        assert self.intake is not None
        return any(map(self.intake.may_change, await self.turn.records.find(self.intake.form)))

    async def _keep(self, written: Sequence[str]) -> None:
        """With no form to keep them in, the words wait for one."""
        if self.intake is None:
            return
        unfiled = [*self.turn.memory.pop(_UNFILED, ()), *written]
        if self.filling:
            self.filling.keep(unfiled)
        elif unfiled:
            self.turn.memory[_UNFILED] = unfiled[-_MOST_UNFILED:]

    async def _act(self, heard: Heard, command: str | None) -> Step:
        turn, filling = self.turn, self.filling
        unused = [
            each
            for each in heard.clauses
            if not filling or each not in filling.used or each.meaning == "cannot"
        ]
        meanings = {each.meaning for each in unused}
        if heard.button == buttons.PERSON or "person" in meanings:
            turn.hand_off("user_requested")
            raise Ended
        command = command or heard.button or await self._command(unused)
        await self._reply_to(heard, unused, command)
        kind, _, argument = (command or "").partition(":")
        if kind == buttons.TOPIC:
            await self.show_topic(argument)
            command = None
        if kind == buttons.ENTRY:
            if filling:
                filling.say_back()
            name, _, argument = argument.partition(":")
            return await self._run_entry(name, argument)
        leaving = "goodbye" in meanings and command in (None, buttons.FINISH)
        if leaving and not (command and filling and filling.form.status == "pending"):
            return await self._say_goodbye()
        if filling is None or command == buttons.MENU:
            return await self._show_menu()
        if self.resting and not (command in (buttons.CHANGE, buttons.REVIEW) and self._may_change()):
            return await self._rest(filling, unused)
        return await filling.obey(command)

    def _may_change(self) -> bool:
        return bool(self.intake and self.filling and self.intake.may_change(self.filling.form))

    async def _command(self, unused: Sequence[Clause]) -> str | None:
        """The button that the person's words stand for."""
        filling, meanings = self.filling, {each.meaning for each in unused}
        if entry := next((name for name in self.turn.assistant.menu if f"menu.{name}" in meanings), None):
            return f"{buttons.ENTRY}:{entry}"
        if filling and self._may_change() and not (filling.noted or filling.guesses):
            named, kind = filling.named, self.step.kind
            if "remove" in meanings and named and filling.form.has(named.name) and not named.ask.required:
                await filling.remove(named, last=bool(named.ask.attachment))
                return None
            wrong = (kind == "read_back" and "no" in meanings and "finish" not in meanings) or (
                kind == "which_field" and named
            )
            if wrong or meanings & {"change", "remove"}:
                return f"{buttons.FIELD}:{named.name}" if named else buttons.CHANGE
        if filling and self.step.kind == "read_back" and (command := filling.missed_correction(unused)):
            return command
        return next((command for meaning, command in _COMMANDS.items() if meaning in meanings), None)

    async def _reply_to(self, heard: Heard, unused: Sequence[Clause], command: str | None) -> None:
        """Say what we cannot do, and answer questions from the sources."""
        turn = self.turn
        refused = ("cannot", *({"order"} - set(self.intake.started_by) if self.intake else ()))
        place, question = len(turn.draft.said), self._for_the_sources(heard, unused, command)
        answered = await unless_it_ends(turn, self.look_up(question), may_speak=True) if question else False
        # "I need sandbags" reads like an order, but needs no refusal if the sources say where to get them.
        if any(each.meaning in (("cannot",) if answered else refused) for each in unused):
            turn.draft.said.insert(place, turn.translate("guided.cannot_do"))
            self.needs_a_person = True
        self.needs_a_person |= bool(question and not answered)

    def _for_the_sources(self, heard: Heard, unused: Sequence[Clause], command: str | None) -> str:
        """With a form in hand, only its questions. Otherwise all that is not a request."""
        content = [
            each for each in heard.clauses if each.meaning == "question" or (each.tells and each in unused)
        ]
        asked = [each for each in content if each.asks]
        if self.filling and len(asked) < len(heard.clauses):
            return " ".join(each.text for each in asked)
        ordering = self.intake is None and heard.means(*OPENINGS)
        return "\n".join(heard.written) if asked or ((content or ordering) and not command) else ""

    async def _say_goodbye(self) -> Step:
        """The question stays open, for when they come back."""
        filling = None if self.resting else self.filling
        unfinished = filling is not None and filling.form.status == "pending"
        step = filling.pause() if filling else Step("menu")
        self.turn.say("guided.goodbye_unfinished" if unfinished else "guided.goodbye")
        if unfinished:
            self.turn.offer([buttons.button(self.turn, buttons.CARRY_ON)])
        return step

    async def _rest(self, filling: Filling, unused: Sequence[Clause]) -> Step:
        if filling.noted or filling.guesses:
            return await filling.rest()
        if not self.turn.settled and any(
            each.meaning not in ("hello", "thanks", "aside", "yes", "no") for each in unused
        ):
            kept = "guided.kept" if filling.intake.completes_early else "guided.kept_only"
            self.turn.say(kept if self._may_change() else "guided.kept_unchanged", title=filling.form.title)
        return await self._show_menu()

    async def _run_entry(self, name: str, argument: str) -> Step:
        turn = self.turn
        if name in turn.assistant.menu and await menu.run_entry(turn, turn.assistant.menu[name], argument):
            return Step("entry", name=name)
        chosen, self.step = turn.draft.form_id, Step("nothing")
        self._turn_to(await turn.records.get(self.intake.form, chosen) if self.intake and chosen else None)
        if self.filling is None:
            return await (menu.offer(turn) if turn.settled else self._show_menu())
        await self._keep(())
        await self.filling.take_attachments()
        return self.filling.ask_which_field()

    async def _show_menu(self) -> Step:
        first = self.last_said is None
        self.turn.say("guided.first_menu" if first else "guided.menu")
        step = await menu.offer(self.turn)
        return Step("greeting") if first else step
