"""The life of a form: opened, filled in, read back, completed, and perhaps changed or cancelled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Generic

from pydantic import BaseModel

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import F, Form
from frontdesk.core.meanings import Clause
from frontdesk.core.texts import Text
from frontdesk.core.tools import Tool
from frontdesk.core.turn import Turn


class Intake(Generic[F]):
    """What guided mode does with a form. Subclass it to send each step through your own tools."""

    repeats = True
    """Whether a person may have several of these forms open."""
    completes_early = False
    """Whether a form is read back as soon as it has what is required. The rest is asked once it is completed."""
    started_by: tuple[str, ...] = ("start", "order")
    """The meanings that start a form. An `order` is such as "can I get a cake for Friday"."""

    def __init__(self, form: type[F]) -> None:
        self.form = form

    @property
    def listed_as(self) -> str:
        """What staff know these forms as."""
        return self.form.kind()

    async def current(self, turn: Turn) -> F | None:
        """The form to carry on with. With none, the person gets the menu."""
        pending = [form for form in await turn.records.find(self.form) if form.status == "pending"]
        return max(pending, key=lambda form: form.updated_at, default=None)

    async def start(self, turn: Turn) -> F:
        """What this says comes before the first question."""
        return turn.records.add(self.form())

    def may_change(self, form: F) -> bool:
        """Whether what the person writes can still change the form's answers."""
        open_once_sent = self.completes_early or self._can_follow("changed")
        return form.status == "pending" or (form.status == "completed" and open_once_sent)

    def may_cancel(self, form: F) -> bool:
        return form.status in ("pending", "completed")

    def _can_follow(self, hook: str) -> bool:
        """A subclass that completes forms itself may have set things going that only its own hook can put right."""
        names = (hook, "completed", "finish")
        own = {name for name in names if getattr(type(self), name) is not getattr(Intake, name)}
        return hook in own or not own

    def greeting(self, turn: Turn) -> Text:
        """The first thing that a newcomer is told."""
        return turn.translate("greeting", title=turn.title)

    def prompt(self, turn: Turn, form: F, name: str) -> Text:
        """How to ask for a field."""
        return form.questions()[name].prompt(turn)

    def say_back(self, turn: Turn, form: F, names: Sequence[str]) -> Text | None:
        """What to say of the answers that were just picked out of the person's words."""
        return turn.translate("guided.noted", answers=form.read_back(turn, names))

    async def hear(self, turn: Turn, form: F) -> F:
        """Look at the messages before they are taken as an answer. It can end the turn as `save` can."""
        return form

    def pick_out(
        self, turn: Turn, form: F, said: Sequence[Clause], asked: str | None
    ) -> Mapping[str, object] | None:
        """Read answers to any fields from what the person said, or give None to have the runtime read it.

        `said` has no asides, questions or requests, and `asked` is the field that it was written in reply to.
        """
        return None

    async def save(self, turn: Turn, form: F, **answers: object) -> F:
        """Store answers. If this hands off or says something, guided mode asks no further."""
        return turn.records.update(form, **answers)

    async def revise(self, turn: Turn, form: F, /, **answers: object) -> F:
        """`save`, and then `changed` if that altered a completed form."""
        saved = await self.save(turn, form, **answers)
        differs = any(getattr(saved, name) != getattr(form, name) for name in form.questions())
        if differs and form.status == "completed" and not self.completes_early:
            await self.changed(turn, saved, form)
        return saved

    async def attach(self, turn: Turn, form: F) -> F:
        """Take the files that came with this turn."""
        for name, question in form.questions().items():
            if question.ask.attachment and (files := turn.files(question.ask.attachment)):
                taken = tuple(dict.fromkeys([*getattr(form, name), *files]))
                form = await self.revise(turn, form, **{name: taken})
        return form

    async def finish(self, turn: Turn, form: F) -> None:
        """Nothing is left to ask: read the form back, and complete it if the person agrees."""
        await turn.call("submit_form", form=form)

    async def completed(self, turn: Turn, form: F) -> None:
        """The person has confirmed the form."""
        turn.say("guided.completed")

    async def changed(self, turn: Turn, form: F, before: F) -> None:
        """The person has changed a completed form. Raise `ToolError` to refuse the change."""
        self.tell_staff(turn, "Changed", form, before)

    async def cancelled(self, turn: Turn, form: F) -> None:
        """The person has cancelled a completed form. Raise `ToolError` to refuse."""
        self.tell_staff(turn, "Cancelled", form)

    def tell_staff(self, turn: Turn, event: str, form: F, before: F | None = None) -> None:
        """Alert them with the answers, in the default language, and with what each was `before`."""
        for_staff = replace(turn, language=turn.assistant.languages[0])
        now, was = dict(form.answers(for_staff)), dict((before or form).answers(for_staff))
        lines = []
        for label in now | was:
            earlier = "" if now.get(label) == was.get(label) else f" (was: {was.get(label, 'none')})"
            lines.append(" ".join(f"{label}: {now.get(label, 'none')}{earlier}".split()))
        turn.alert(f"{event} in {self.listed_as}: {form.id}", "\n".join(lines))

    def tools(self) -> list[Tool]:
        """The tools with which a model does the same."""

        async def fill_form(
            turn: Turn, answers: BaseModel, skipped: tuple[str, ...] = (), form: F | None = None
        ) -> object:
            """Save what the person has told you, at once. Name in `skipped` what they declined to give, or take \
back. To change a completed form, give its id as `form`: without that, a second one is started."""
            form = form or await self.current(turn) or await self.start(turn)
            if form.status != "pending" and not self.may_change(form):
                raise ToolError("Only staff can change that one now. Do not start another in its place.")
            form = await self.attach(turn, form)
            optional = [name for name, question in form.questions().items() if not question.ask.required]
            blank = self.form()
            given = {name: getattr(blank, name) for name in optional if name in skipped and form.has(name)}
            given |= answers.model_dump(exclude_none=True)
            form = await self.revise(turn, form, **given, skipped=form.skipped_with(*skipped))
            if form.status == "completed" and not self.completes_early:
                return {"id": form.id, "status": "changed, with no need to submit it again"}
            return {"id": form.id, "missing": [question.name for question in form.missing()]}

        async def submit_form(turn: Turn, form: F) -> None:
            """Call this when the person has no more to add. They are shown the form and asked to confirm."""
            await self.completed(turn, turn.records.update(form, status="completed"))

        async def cancel_form(turn: Turn, form: F) -> None:
            """Cancel a form. They are shown it and asked to confirm."""
            cancelled = turn.records.update(form, status="cancelled")
            if form.status == "completed":
                await self.cancelled(turn, cancelled)
            if not turn.settled:
                turn.say("guided.cancelled")

        async def ask_to_cancel(turn: Turn, form: F) -> str:
            if not self.may_cancel(form):
                raise ToolError(turn.translate("guided.cannot_cancel"))
            return turn.translate("guided.ask_to_cancel", answers=form.read_back(turn)).strip()

        fill_form.__annotations__["form"] = self.form | None
        fill_form.__annotations__["answers"] = self.form.answers_model()
        submit_form.__annotations__["form"] = cancel_form.__annotations__["form"] = self.form
        cancelling = [Tool(cancel_form, confirm=ask_to_cancel)] if self._can_follow("cancelled") else []
        return [Tool(fill_form), Tool(submit_form, confirm=read_back), *cancelling]


async def read_back(turn: Turn, form: Form) -> str:
    """The question that a form needs a yes to. Refuses one that is unfinished or already completed."""
    if form.status != "pending":
        raise ToolError(turn.translate("guided.already_completed"))
    if missing := form.missing_required():
        labels = ", ".join(question.label(turn) for question in missing)
        raise ToolError(turn.translate("guided.still_needed", labels=labels))
    return turn.translate("guided.read_back", answers=form.read_back(turn))
