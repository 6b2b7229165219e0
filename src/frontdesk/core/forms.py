"""Forms: records whose fields know how to be asked for."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model

from frontdesk.core.messages import AttachmentKind
from frontdesk.core.records import Record
from frontdesk.core.spans import written_date, written_number
from frontdesk.core.texts import Markdown, Text, humanize

if TYPE_CHECKING:
    from frontdesk.core.turn import Turn


@dataclass(frozen=True, eq=False)
class Ask:
    """Marks a form's field as a question: `name: Annotated[str | None, Ask(required=True)] = None`.

    Its texts are looked up under `form.FIELD`: `ask`, `label`, `invalid`, `choice.VALUE`, the example
    sentences `examples.VALUE`, and the phrase lists `words.VALUE`. A `Literal` or `bool` field gets buttons,
    and a tuple of literals takes several. The list `none` has ways to say that nothing applies, and `skip`
    labels the button for that. A message with a phrase from `ask_first` picks no choice unless it was asked for.
    """

    question: Text | None = None
    """In place of the text `form.FIELD.ask`."""
    required: bool = False
    when: Callable[[Any], bool] | None = None
    """Ask only if this holds for the form so far."""
    choices: tuple[object, ...] = ()
    """Buttons for a field that also takes typed answers."""
    parse: Callable[["Turn", str], object] | None = None
    """Turns a typed answer into a value for validation. Raises `ValueError` to ask again."""
    doubt: Callable[["Turn", str], bool] | None = None
    """Whether typed words may not be meant as the answer. They are then stored only if the person says so."""
    own_words: bool = False
    """The person's own account. It is kept even if it tells of a hazard, and later answers add to it."""
    dates: Literal["past", "future"] = "future"
    """Which way to read a date without a year, or a weekday."""
    attachment: AttachmentKind | None = None
    """The field is filled from attachments of this kind, never from words."""
    holds: Literal["name", "address", "phone", "email"] | None = None
    """What to pick out of a message for a text field. A field called `name` holds a name."""
    region: str | None = None
    """The country of a phone number that does not give one, such as "US"."""
    find: Callable[["Turn", str], object] | None = None
    """Given a clause of any message, returns the answer in it, or None."""
    ranked: bool = False
    """The choices go from least to most, and of several that a message tells of, the highest counts."""


@dataclass(frozen=True)
class Question:
    """A field of a form, ready to be asked."""

    name: str
    ask: Ask
    type: Any
    """The type of the value or, if it takes several, of each."""
    several: bool

    @property
    def fixed_choices(self) -> tuple[object, ...]:
        if self.type is bool:
            return (True, False)
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def holds(self) -> str | None:
        plain = self.type is str and not (
            self.ask.parse or self.ask.doubt or self.ask.own_words or self.ask.choices
        )
        return self.ask.holds or ("name" if plain and self.name == "name" else None)

    def key(self, *parts: object) -> str:
        return ".".join(["form", self.name, *(str(part).lower() for part in parts)])

    def label(self, turn: "Turn") -> str:
        return turn.texts.get(self.key("label"), turn.language) or humanize(self.name)

    def prompt(self, turn: "Turn") -> Markdown:
        wording = self.ask.question or turn.texts.get(self.key("ask"), turn.language)
        return turn.translate(wording or f"{self.label(turn)}?")

    def added(self, earlier: Any, answer: Any) -> object:
        """The field's value after a further answer. A list or an account grows, and anything else is replaced."""
        if self.several:
            return tuple(dict.fromkeys([*earlier, *answer]))
        if not (self.ask.own_words and earlier) or answer.startswith(earlier):
            return answer
        return earlier if answer in earlier.splitlines() else f"{earlier}\n{answer}"

    def show(self, turn: "Turn", value: object) -> str:
        """A value as the person would say it."""
        if self.ask.attachment and isinstance(value, tuple):
            return str(len(value))
        if isinstance(value, tuple | list):
            return ", ".join(self.show(turn, item) for item in value)
        if value not in (*self.fixed_choices, *self.ask.choices):
            if isinstance(value, int | float):
                return written_number(turn, value)
            return written_date(turn, value) if type(value) is date else str(value)
        default = (
            turn.translate("yes" if value else "no") if isinstance(value, bool) else humanize(str(value))
        )
        return turn.texts.get(self.key("choice", value), turn.language) or default


class Answers(BaseModel):
    # No docstring, which would go into the schema of every tool that takes a form's answers.
    model_config = ConfigDict(extra="forbid")


class Form(Record):
    """A record that is filled in over several turns. Give every field a default: progress is saved at once."""

    may_finish_early: ClassVar[bool] = True
    """Whether guided mode offers to skip all the optional questions at once."""

    status: str = "pending"
    """`completed` once the person has confirmed it, and `cancelled` if they withdraw it."""
    skipped: tuple[str, ...] = ()
    """The questions that the person passed over."""
    in_their_words: tuple[str, ...] = ()
    """Each message that the person wrote about it in guided mode, whether or not it was understood."""

    @classmethod
    def questions(cls) -> dict[str, Question]:
        return _questions(cls)

    @classmethod
    def answers_model(cls, *also: str) -> type[BaseModel]:
        """A model of any subset of the answers, and of the fields named in `also`: a schema for tools."""
        names = [name for name, question in cls.questions().items() if not question.ask.attachment]
        fields: dict[str, Any] = {}
        for name in (*names, *also):
            declared = cls.model_fields[name]
            annotation: Any = declared.annotation
            fields[name] = (annotation | None, Field(None, description=declared.description))
        return create_model(f"{cls.__name__}Answers", __base__=Answers, **fields)

    @property
    def title(self) -> str:
        written = (getattr(self, name) for name in self.questions())
        return next((each for each in written if each and isinstance(each, str)), self.id)

    def has(self, name: str) -> bool:
        """Zero and False are answers."""
        return getattr(self, name) not in (None, "", (), [])

    def skipped_with(self, *names: str) -> tuple[str, ...]:
        """What `skipped` becomes once these are passed over too."""
        return tuple(dict.fromkeys([*self.skipped, *names]))

    def applicable(self) -> Iterator[Question]:
        return (each for each in self.questions().values() if each.ask.when is None or each.ask.when(self))

    def missing(self) -> list[Question]:
        """What is still to be asked, in order."""
        return [
            question
            for question in self.applicable()
            if not self.has(question.name) and (question.ask.required or question.name not in self.skipped)
        ]

    def missing_required(self) -> list[Question]:
        return [question for question in self.missing() if question.ask.required]

    def answers(self, turn: "Turn", names: Container[str] | None = None) -> list[tuple[str, str]]:
        """The label and value of everything answered, or of the named fields, in the person's language."""
        return [
            (question.label(turn), question.show(turn, getattr(self, name)))
            for name, question in self.questions().items()
            if self.has(name) and (names is None or name in names)
        ]

    def read_back(self, turn: "Turn", names: Container[str] | None = None) -> Markdown:
        lines = (
            turn.translate("- {label}: {value}", label=label, value=" ".join(value.split()))
            for label, value in self.answers(turn, names)
        )
        return Markdown("\n".join(lines))


F = TypeVar("F", bound=Form)


def _unwrap(annotation: Any) -> Any:
    """The type inside `Annotated` and `| None`."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return _unwrap(next(part for part in get_args(annotation) if part is not NoneType))
    return annotation


@cache
def _questions(form: type[Form]) -> dict[str, Question]:
    questions = {}
    for name, field in form.model_fields.items():
        for ask in field.metadata:
            if isinstance(ask, Ask):
                declared = _unwrap(field.annotation)
                several = get_origin(declared) in (tuple, list)
                item = _unwrap(get_args(declared)[0]) if several else declared
                questions[name] = Question(name, ask, item, several)
    return questions
