"""One turn of guided mode: take what the messages give, then ask the next thing."""

from collections.abc import Awaitable
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeVar

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form, Question
from frontdesk.core.intake import Intake
from frontdesk.core.messages import Choice
from frontdesk.core.texts import escape
from frontdesk.engine.guided import answers, buttons, menu
from frontdesk.engine.guided.buttons import button
from frontdesk.engine.guided.questions import answer_question
from frontdesk.engine.run import Run

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """What guided mode last asked."""

    kind: Literal["greeting", "menu", "field", "which_field", "read_back", "entry", "paused"]
    form: str | None = None
    name: str | None = None
    """Of the field, or of the menu entry."""


class _Ended(Exception):
    """The assistant's own code has said what the reply is."""


class Guide:
    def __init__(self, run: Run, step: dict[str, Any] | None) -> None:
        """`step` is None if the last reply was not guided mode's. Nothing is then taken as an answer."""
        self.run = run
        self.turn = run.turn
        self.turn.guided = True
        self.step = Step(**step) if step else None
        self.form: Form | None = None
        self.commands: list[str] = []
        self.questions: list[str] = []
        self.statements: list[str] = []

    @property
    def intake(self) -> Intake[Any]:
        assert self.turn.assistant.intake is not None
        return self.turn.assistant.intake

    async def answer(self, *, declined: bool) -> None:
        run, turn = self.run, self.turn
        run.trace.mode = "guided"
        if run.last_said is None:
            turn.say("greeting", title=run.deployment.title)
        elif self.step is None and run.deployment.chain:
            turn.say("guided.outage")
        try:
            await self._find_form()
            await self._take_attachments()
            if turn.hazards:
                turn.say("guided.safety_first")
                turn.offer([button(turn, buttons.CARRY_ON), button(turn, buttons.PERSON)])
                self._await("paused")
            elif declined and not self._at("read_back"):
                turn.say("declined")
                await self._go_on()
            else:
                self._sort_messages()
                await self._act(declined)
        except _Ended:
            pass
        except ToolError as error:
            turn.say(escape(error.args[0]))
            self.form = None
            await self.offer_menu()

    async def offer_menu(self) -> None:
        draft = self.turn.draft
        if not (draft.consent or draft.handoff or draft.choices):
            self.turn.offer(await menu.choices(self.turn))
        self._await("menu")

    # Reading the messages.

    async def _find_form(self) -> None:
        if self.turn.assistant.intake:
            named = (
                await self.turn.records.get(self.intake.form, self.step.form)
                if self.step and self.step.form
                else None
            )
            if self.step and self.step.form and named is None:
                self.step = Step("menu")
            self.form = named or await self._theirs(self.intake.current(self.turn))

    async def _take_attachments(self) -> None:
        turn = self.turn
        if photos := len(turn.files("image")):
            turn.say("guided.photo_received" if photos == 1 else "guided.photos_received", count=photos)
        kinds = {each.kind for message in turn.inputs for each in message.attachments if not message.text}
        for text, applies in (
            ("guided.photo_failed", len(turn.attachments("image")) > photos),
            ("guided.location_received", turn.attachments("location")),
            ("guided.cannot_listen", "audio" in kinds),
            ("guided.cannot_open", kinds & {"video", "document", "contact", "unsupported"}),
            ("guided.edited", any(message.edited for message in turn.inputs)),
        ):
            if applies:
                turn.say(text)
        if self.form:
            self.form = await self._theirs(self.intake.attach(turn, self.form))
        elif photos and (note := turn.texts.get("guided.photos_wait", turn.language)):
            turn.say(note)

    def _sort_messages(self) -> None:
        turn, asked, question = self.turn, self.run.last_said, self._question()
        for message in turn.inputs:
            heard = self.step is not None and asked is not None and message.answers(asked)
            # Where a number could be the answer itself, it does not stand for a button.
            numbered = not (self._at("entry") or (question and not question.fixed_choices))
            offered = asked.choices if asked and heard and not self._at("read_back") else ()
            if message.edited or (message.attachments and not message.text):
                continue
            if command := buttons.command(turn, message, offered, numbered=numbered):
                self.commands.append(command)
            elif turn.texts.is_question(message.text) and any(map(str.isalnum, message.text)):
                self.questions.append(message.text)
            elif self._at("field") and (
                not heard or (message.attachments and question and question.ask.attachment)
            ):
                continue  # Written before the question was, or only a photo's caption.
            elif not buttons.is_small_talk(turn, message.text) or self._at("greeting"):
                self.statements.append(message.text)

    def _at(self, kind: str) -> bool:
        return self.step is not None and self.step.kind == kind

    def _question(self) -> Question | None:
        """The question that is waiting for its answer."""
        return (
            self.form.questions().get(self.step.name or "")
            if self.form and self.step and self._at("field")
            else None
        )

    # Acting on them.

    async def _act(self, declined: bool) -> None:
        turn = self.turn
        command = self.commands[-1] if self.commands else None
        said = " ".join(self.statements)
        if buttons.PERSON in self.commands:
            turn.hand_off("user_requested")
            return
        if self.step and self._at("entry") and not command and (self.statements or self.questions):
            await self._run_entry(f"{self.step.name}:{turn.text}")
            return
        again = await self._take_answer(question, command, said) if (question := self._question()) else None
        if command is None and not question and self._wants_to_start(said):
            command = buttons.START
        elif (
            command is None
            and said
            and not self.form
            and not buttons.is_small_talk(turn, said)
            and self.run.last_said
        ):
            self.questions.append(said)
        elif self._at("read_back") and (declined or (said and command is None)):
            command = buttons.CHANGE
        unanswered = bool(self.questions) and not await self._theirs(self._answer_questions(), speaks=True)
        await self._obey(command, again)
        if (
            unanswered
            and not turn.draft.consent
            and all(each.id != buttons.PERSON for each in turn.draft.choices)
        ):
            turn.offer([button(turn, buttons.PERSON)])

    def _answer_questions(self) -> Awaitable[bool]:
        return answer_question(self.run, " ".join(self.questions))

    def _wants_to_start(self, said: str) -> bool:
        texts = self.turn.texts
        if self.turn.assistant.intake is None or self.form:
            return False
        return texts.mentions(said, "words.start") or (self._at("greeting") and texts.says(said, "words.yes"))

    async def _take_answer(self, question: Question, command: str | None, said: str) -> Question | None:
        """Store the answer to `question`, if there is one. Returns the question if it is to be asked again."""
        turn, form = self.turn, self.form
        assert form is not None
        kind, _, argument = (command or "").partition(":")
        takes_no = question.type is bool or question.ask.parse or answers.named_choices(turn, question, said)
        says_no = not takes_no and turn.texts.says(said, "words.no")
        if (command == buttons.SKIP and not said) or says_no:
            if question.ask.required and not form.has(question.name):
                turn.say("guided.required")
                return question
            await self._skip([question])
            return None
        if kind != buttons.ANSWER and not said:
            return question
        try:
            value = (
                answers.tapped(question, argument)
                if kind == buttons.ANSWER
                else await answers.typed(turn, question, said)
            )
            if question.several:
                value = tuple(dict.fromkeys([*getattr(form, question.name), *value]))  # type: ignore[misc]
            with turn.undone_on_error():
                await self._save(**{question.name: value})
        except (ValueError, ToolError):
            default = "guided.pick" if question.fixed_choices or question.ask.attachment else "guided.invalid"
            turn.say(turn.texts.get(question.key("invalid"), turn.language) or default)
            return question
        return question if question.several and kind == buttons.ANSWER else None

    async def _obey(self, command: str | None, again: Question | None) -> None:
        turn, form = self.turn, self.form
        kind, _, argument = (command or "").partition(":")
        if kind == buttons.ENTRY:
            await self._run_entry(argument)
        elif command == buttons.START and turn.assistant.intake:
            if not form or (self.intake.repeats and form.answers(turn)):
                self.form = await self._theirs(self.intake.start(turn), speaks=True)
            await self._go_on()
        elif form is None or command == buttons.MENU or (self._at("menu") and form.status != "pending"):
            await self._show_menu()
        elif command == buttons.CHANGE or (self._at("which_field") and command is None and self.statements):
            self._ask_which_field(form)
        elif kind == buttons.FIELD and argument in form.questions():
            question = form.questions()[argument]
            if question.several and not question.ask.attachment:
                await self._save(**{argument: ()})
            self._ask(question, afresh=True)
        elif command == buttons.FINISH:
            await self._skip([each for each in form.missing() if not each.ask.required])
            if missing := form.missing_required():
                turn.say("guided.still_needed", labels=", ".join(each.label(turn) for each in missing))
            await self._go_on()
        else:
            if command == buttons.REVIEW:
                turn.say(
                    "guided.so_far" if form.answers(turn) else "guided.nothing_yet",
                    answers=form.read_back(turn),
                )
            await self._go_on(again)

    async def _run_entry(self, argument: str) -> None:
        turn = self.turn
        name, _, argument = argument.partition(":")
        if name not in turn.assistant.menu:
            await self._show_menu()
        elif await menu.run_entry(turn, turn.assistant.menu[name], argument):
            self.form = None
            self._await("entry", name)
        elif turn.draft.form_id and (form := await turn.records.get(self.intake.form, turn.draft.form_id)):
            self.form = await self._theirs(self.intake.attach(turn, form))
            await self._go_on() if form.status == "pending" else self._ask_which_field(self.form or form)
        else:
            self.form = None
            await self.offer_menu() if turn.draft.final else await self._show_menu()

    async def _skip(self, questions: list[Question]) -> None:
        assert self.form is not None
        await self._save(
            skipped=tuple(dict.fromkeys([*self.form.skipped, *(each.name for each in questions)]))
        )

    async def _save(self, **values: object) -> None:
        self.form = await self._theirs(self.intake.save(self.turn, self.form, **values))

    async def _theirs(self, step: Awaitable[T], *, speaks: bool = False) -> T:
        """Await the assistant's code, and stop here if it settles the reply."""
        draft = self.turn.draft
        before = len(draft.said)
        result = await step
        if draft.handoff or draft.silent or draft.opted_out or (len(draft.said) > before and not speaks):
            raise _Ended
        return result

    # Asking the next thing.

    async def _go_on(self, again: Question | None = None) -> None:
        turn, form = self.turn, self.form
        if form is None:
            await self._show_menu()
        elif again:
            self._ask(again)
        elif form.status != "pending":
            turn.say("guided.saved" if form.id in turn.records.changes else "guided.menu")
            self.form = None
            await self.offer_menu()
        elif missing := form.missing():
            self._ask(missing[0])
        else:
            await self.intake.finish(turn, form)
            self._await("read_back" if turn.draft.consent else "menu")

    def _ask(self, question: Question, *, afresh: bool = False) -> None:
        turn, form = self.turn, self.form
        assert form is not None
        adding = question.several and form.has(question.name) and not afresh
        turn.say("guided.more" if adding else question.prompt(turn))
        turn.offer(answers.choices(turn, form, question))
        self._await("field", question.name)

    def _ask_which_field(self, form: Form) -> None:
        turn = self.turn
        turn.say("guided.which_field")
        turn.offer(Choice(f"{buttons.FIELD}:{each.name}", each.label(turn)) for each in form.applicable())
        turn.offer([button(turn, buttons.CARRY_ON)])
        self._await("which_field")

    async def _show_menu(self) -> None:
        first = self.run.last_said is None
        self.turn.say("guided.first_menu" if first else "guided.menu")
        self.form = None
        await self.offer_menu()
        if first:
            self._await("greeting")

    def _await(self, kind: Any, name: str | None = None) -> None:
        self.run.state["guided"] = asdict(Step(kind, self.form.id if self.form else None, name))
