"""The assistant of a table with no `use`: one that is made in the configuration alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from frontdesk.config import AssistantConfig
from frontdesk.core import views
from frontdesk.core.assistant import Assistant
from frontdesk.core.declared import DeclaredForm, FormConfig, check_dates, in_language
from frontdesk.core.intake import Intake
from frontdesk.core.phrases import words
from frontdesk.core.texts import Catalog
from frontdesk.core.turn import Turn

_COLUMNS = 4


def declared_assistant(config: AssistantConfig) -> Assistant:
    assert config.instructions is not None
    if config.form is None:
        return Assistant(instructions=config.instructions, languages=config.languages, hazards=config.hazards)
    intake = _Intake(config.form, config.languages[0])
    assistant = Assistant(
        instructions=config.instructions,
        languages=config.languages,
        texts=form_texts(config.form, config.languages),
        form=intake,
        hazards=config.hazards,
    )
    assistant.before_turn(intake.take_photos)
    assistant.view(_view(intake.form, config.form, config.languages[0]))
    assistant.export(_rows)
    return assistant


class _Intake(Intake[DeclaredForm]):
    def _can_follow(self, hook: str) -> bool:
        """Completing one only alerts staff."""
        return True

    def __init__(self, declared: FormConfig, language: str) -> None:
        super().__init__(declared.as_form(language))
        self.declared = declared

    @property
    def listed_as(self) -> str:
        return self.declared.title

    async def take_photos(self, turn: Turn) -> None:
        """A model may answer a photo without calling a tool."""
        if turn.files("image") and (form := await self.current(turn)):
            await self.attach(turn, form)

    async def save(self, turn: Turn, form: DeclaredForm, **answers: object) -> DeclaredForm:
        check_dates(self.declared.questions, answers, turn.now.date())
        return await super().save(turn, form, **answers)

    async def completed(self, turn: Turn, form: DeclaredForm) -> None:
        self.tell_staff(turn, "New", form)
        await super().completed(turn, form)


def form_texts(declared: FormConfig, languages: Sequence[str]) -> Catalog:
    """What the start button says also starts the form when it is typed, even among other words."""
    catalog: dict[str, dict[str, Any]] = {language: {} for language in languages}
    for key, wording in declared.wordings():
        for language, table in catalog.items():
            table[key] = text = in_language(wording, language)
            if key == "guided.start" and words(text):
                table["words.start"] = [" ".join(words(text))]
    for name, question in declared.questions.items():
        for value, examples in question.examples.items():
            catalog[languages[0]][f"form.{name}.examples.{value.lower()}"] = examples
    return catalog


def _view(form: type[DeclaredForm], declared: FormConfig, language: str) -> views.View[DeclaredForm]:
    def label(name: str) -> str:
        return in_language(declared.questions[name].label or name.replace("_", " ").capitalize(), language)

    def answer(record: DeclaredForm, name: str) -> object:
        value, choices = getattr(record, name), declared.questions[name].choices
        if choices and value:
            return [
                in_language(choices[each], language)
                for each in ([value] if isinstance(value, str) else value)
            ]
        return f"{value:.12g}" if isinstance(value, float) else value

    def status(record: DeclaredForm) -> views.Badge:
        if record.status == "completed":
            return views.Badge("Completed")
        return views.Badge("Cancelled" if record.status == "cancelled" else "Unfinished", "plain")

    def column(name: str) -> views.Column:
        return views.Column(label(name), lambda _, record: answer(record, name), wide=name != written[0])

    def detail(_: views.Viewer, record: DeclaredForm) -> list[views.Block]:
        answers = {label(name): answer(record, name) for name in written}
        pictures = [id for name in photos for id in getattr(record, name)]
        return [
            views.Facts("Answers", {"Form": status(record), **answers}),
            *([views.Photos(pictures)] if pictures else []),
            *([views.Facts("Answers to earlier questions", record.earlier)] if record.earlier else []),
        ]

    photos = [name for name, each in declared.questions.items() if each.type == "photos"]
    written = [name for name in declared.questions if name not in photos]
    columns = [
        views.Column("Reference", lambda _, record: record.id),
        *map(column, written[:_COLUMNS]),
        views.Column("Form", lambda _, record: status(record)),
        views.Column("Added", lambda _, record: record.created_at, wide=True),
    ]
    return views.View(type=form, title=declared.title, columns=columns, detail=detail)


def _rows(forms: Iterable[DeclaredForm]) -> Iterator[Mapping[str, object]]:
    for form in forms:
        row: dict[str, object] = {"id": form.id, "status": form.status}
        for name, question in form.questions().items():
            row[name] = len(getattr(form, name)) if question.ask.attachment else getattr(form, name)
        yield {
            **row,
            "created_at": form.created_at,
            "updated_at": form.updated_at,
            "earlier": form.earlier,
            "in_their_words": form.in_their_words,
        }
