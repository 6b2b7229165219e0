"""The life of a form: opened, filled in, read back and completed."""

from typing import Generic

from pydantic import BaseModel

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import F, Form
from frontdesk.core.texts import Text
from frontdesk.core.tools import Tool
from frontdesk.core.turn import Turn


class Intake(Generic[F]):
    """What guided mode does with a form. Subclass it to send each step through your own tools."""

    repeats = True
    """Whether a person may have several of these forms open."""

    def __init__(self, form: type[F]) -> None:
        self.form = form

    async def current(self, turn: Turn) -> F | None:
        """The form to carry on with. With none, the person gets the menu."""
        pending = [form for form in await turn.records.find(self.form) if form.status == "pending"]
        return max(pending, key=lambda form: form.updated_at, default=None)

    async def start(self, turn: Turn) -> F:
        """What this says comes before the first question."""
        return turn.records.add(self.form())

    def greeting(self, turn: Turn) -> Text:
        """The first thing that a newcomer is told."""
        return turn.translate("greeting", title=turn.title)

    def prompt(self, turn: Turn, form: F, name: str) -> Text:
        """How to ask for a field."""
        return form.questions()[name].prompt(turn)

    async def hear(self, turn: Turn, form: F) -> F:
        """Look at the messages before they are taken as an answer. It can end the turn as `save` can."""
        return form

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
