"""A form as the configuration declares it, and the `Form` that it stands for."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from frontdesk.core.assistant import Settings
from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Ask, Form

Words = Annotated[str, Field(min_length=1)]
Wording = Words | Annotated[dict[str, Words], Field(min_length=1)]
"""The same in every language, or a text for each."""

_NEW_ANSWERS = "new answers"


def _phone(text: str) -> str:
    if not 7 <= sum(map(str.isdigit, text)) <= 20:
        raise ValueError("this is not a phone number")
    return text


_TYPES: dict[str, Any] = {
    "text": Annotated[str, Field(max_length=4096)],
    "name": Annotated[str, Field(max_length=300)],
    "address": Annotated[str, Field(max_length=300)],
    "integer": int,
    "number": Annotated[float, Field(allow_inf_nan=False)],
    "date": date,
    "yes_no": bool,
    "email": Annotated[str, Field(pattern=r"^[^@\s]+@[^@\s]+\.[^@\s]+$", max_length=254)],
    "phone": Annotated[str, Field(pattern=r"^[-+0-9 ().]+$"), AfterValidator(_phone)],
    "photos": str,
}


def _by_value(choices: object) -> object:
    return {str(each): str(each) for each in choices} if isinstance(choices, list) else choices


class QuestionConfig(Settings):
    ask: Wording
    label: Wording | None = None
    invalid: Wording | None = None
    type: Literal[
        "text", "name", "address", "integer", "number", "date", "yes_no", "email", "phone", "photos"
    ] = "text"
    required: bool = False
    choices: Annotated[dict[Words, Wording], BeforeValidator(_by_value)] = Field({})
    """What is stored, and what the button says. A list gives both."""
    examples: dict[Words, list[Words]] = Field({})
    """For a choice, or for `true` and `false`, sentences that mean it, in any of the assistant's languages."""
    several: bool = False
    min: float | None = None
    max: float | None = None
    dates: Literal["past", "future"] | None = None

    @model_validator(mode="after")
    def _keys_suit_the_type(self) -> Self:
        for key, suits, needs in (
            ("choices", self.type == "text", "no type"),
            ("several", bool(self.choices), "choices"),
            ("min", self.type in ("integer", "number"), 'type = "integer" or "number"'),
            ("max", self.type in ("integer", "number"), 'type = "integer" or "number"'),
            ("dates", self.type == "date", 'type = "date"'),
        ):
            if key in self.model_fields_set and not suits:
                raise ValueError(f"{key} is for a question with {needs}")
        if strays := sorted(
            self.examples.keys() - ({"true", "false"} if self.type == "yes_no" else self.choices.keys())
        ):
            raise ValueError(f"examples has {strays[0]!r}, which is not one of the choices")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is more than max")
        if len({each.lower() for each in self.choices}) < len(self.choices):
            raise ValueError("two choices differ only in their capitals")
        return self

    def as_field(self, language: str) -> tuple[Any, Any]:
        """Its annotation and default. A model is told the question, in `language`."""
        item = Literal[tuple(self.choices)] if self.choices else _TYPES[self.type]
        if self.type in ("integer", "number"):
            low, high = (int(n) if n is not None and n.is_integer() else n for n in (self.min, self.max))
            item = Annotated[item, Field(ge=low, le=high)]
        photos = self.type == "photos"
        annotation: Any = tuple[item, ...] if self.several or photos else item | None  # type: ignore[valid-type]
        holds: Any = self.type if self.type in ("name", "address", "phone", "email") else None
        ask = Ask(
            required=self.required,
            dates=self.dates or "future",
            attachment="image" if photos else None,
            holds=holds,
        )
        default = Field(() if self.several or photos else None, description=in_language(self.ask, language))
        return Annotated[annotation, ask], default


class DeclaredForm(Form):
    """Its questions change whenever the configuration does, and what was answered before must still open."""

    model_config = ConfigDict(str_strip_whitespace=True)

    earlier: dict[str, Any] = Field({})
    """Stored answers whose question is gone, or would no longer take them."""

    @classmethod
    def kind(cls) -> str:
        return "Form"

    def changed(self, **changes: object) -> Self:
        return self.model_validate({**dict(self), **changes}, context=_NEW_ANSWERS)

    @model_validator(mode="wrap")
    @classmethod
    def _set_misfits_aside(
        cls, stored: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        if info.context == _NEW_ANSWERS or not isinstance(stored, dict):
            return validate(stored)
        misfits = stored.keys() - cls.model_fields.keys()
        try:
            form = validate(stored)
        except ValidationError as error:
            misfits |= {problem["loc"][0] for problem in error.errors()}
            form = validate({name: value for name, value in stored.items() if name not in misfits})
        kept = {name: value for name, value in stored.items() if name in misfits and value not in (None, [])}
        return form.model_copy(update={"earlier": {**form.earlier, **kept}}) if kept else form


class FormConfig(Settings):
    title: Words = "Forms"
    start: Wording | None = None
    completed: Wording | None = None
    questions: Annotated[dict[str, QuestionConfig], Field(min_length=1)]

    @field_validator("questions")
    @classmethod
    def names_are_free(cls, questions: dict[str, QuestionConfig]) -> dict[str, QuestionConfig]:
        for name in questions:
            if not (name.isascii() and name.isidentifier() and name.islower() and name[0] != "_"):
                raise ValueError(f"name {name!r} with small letters, digits and _, such as pickup_day")
            taken = name in DeclaredForm.model_fields or hasattr(DeclaredForm, name)
            if taken or name in ("self", "turn", "form", "record") or name.startswith("model_"):
                raise ValueError(f"the name {name!r} is taken: call the question your_{name}, say")
        return questions

    def as_form(self, language: str) -> type[DeclaredForm]:
        fields: dict[str, Any] = {name: each.as_field(language) for name, each in self.questions.items()}
        return create_model("Form", __base__=DeclaredForm, **fields)

    def wordings(self) -> Iterator[tuple[str, Wording]]:
        """Each under the key of the fixed text that it gives."""
        texts = {"guided.start": self.start, "guided.completed": self.completed}
        for name, each in self.questions.items():
            texts |= {f"form.{name}.{key}": getattr(each, key) for key in ("ask", "label", "invalid")}
            texts |= {f"form.{name}.choice.{value.lower()}": label for value, label in each.choices.items()}
        return ((key, wording) for key, wording in texts.items() if wording)


def check_dates(questions: Mapping[str, QuestionConfig], answers: Mapping[str, object], today: date) -> None:
    """Raises `ToolError` for a date on the wrong side of today."""
    for name, day in answers.items():
        if isinstance(day, date) and day != today:
            wanted = questions[name].dates
            if wanted not in (None, "future" if day > today else "past"):
                raise ToolError(f"{name} must be today or in the {wanted}.")


def in_language(wording: Wording, language: str) -> str:
    return wording if isinstance(wording, str) else wording.get(language) or next(iter(wording.values()))
