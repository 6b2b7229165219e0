"""The life of a form: opened, filled in, read back and completed."""

from collections.abc import Mapping, Sequence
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

    async def current(self, turn: Turn) -> F | None:
        """The form to carry on with. With none, the person gets the menu."""
        pending = [form for form in await turn.records.find(self.form) if form.status == "pending"]
        return max(pending, key=lambda form: form.updated_at, default=None)

    async def start(self, turn: Turn) -> F:
        """What this says comes before the first question."""
        return turn.records.add(self.form())

    def may_change(self, form: F) -> bool:
        """Whether what the person writes can still change the form's answers."""
        return form.status == "pending" or (self.completes_early and form.status == "completed")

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

    async def attach(self, turn: Turn, form: F) -> F:
        """Take the files that came with this turn."""
        for name, question in form.questions().items():
            if question.ask.attachment and (files := turn.files(question.ask.attachment)):
                taken = tuple(dict.fromkeys([*getattr(form, name), *files]))
                form = await self.save(turn, form, **{name: taken})
        return form

    async def finish(self, turn: Turn, form: F) -> None:
        """Nothing is left to ask: read the form back, and complete it if the person agrees."""
        await turn.call("submit_form", form=form)

    async def completed(self, turn: Turn, form: F) -> None:
        """The person has confirmed the form."""
        turn.say("guided.completed")

    def tools(self) -> list[Tool]:
        """The tools with which a model does the same."""

        async def fill_form(turn: Turn, answers: BaseModel, skipped: tuple[str, ...] = ()) -> object:
            """Save what the person has told you, at once. Name in `skipped` what they declined to give."""
            form = await self.attach(turn, await self.current(turn) or await self.start(turn))
            given = answers.model_dump(exclude_none=True)
            form = await self.save(turn, form, **given, skipped=form.skipped_with(*skipped))
            return {"id": form.id, "missing": [question.name for question in form.missing()]}

        async def submit_form(turn: Turn, form: F) -> None:
            """Call this when the person has no more to add. They are shown the form and asked to confirm."""
            await self.completed(turn, turn.records.update(form, status="completed"))

        fill_form.__annotations__["answers"] = self.form.answers_model()
        submit_form.__annotations__["form"] = self.form
        return [Tool(fill_form), Tool(submit_form, confirm=read_back)]


async def read_back(turn: Turn, form: Form) -> str:
    """The question that a form needs a yes to. Refuses one that is unfinished or already completed."""
    if form.status != "pending":
        raise ToolError(turn.translate("guided.already_completed"))
    if missing := form.missing_required():
        labels = ", ".join(question.label(turn) for question in missing)
        raise ToolError(turn.translate("guided.still_needed", labels=labels))
    return turn.translate("guided.read_back", answers=form.read_back(turn))
