"""Tools: typed functions that a model, or guided mode, may call."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from types import GenericAlias, NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from frontdesk.core.errors import ToolError, explain
from frontdesk.core.forms import Answers
from frontdesk.core.records import Record, is_record_type, types_in
from frontdesk.core.texts import Text

if TYPE_CHECKING:
    from frontdesk.core.turn import Turn

ToolFunction = Callable[..., Awaitable[Any]]
Confirm = Text | Callable[..., Awaitable[str]]
"""The question to ask first. A function gets the tool's arguments, and may refuse with `ToolError`."""

_REPLY = Field(None, description="Your whole reply, sent if this succeeds. Omit it to see the result first.")


def _takes_answers(hint: object) -> bool:
    return any(type(each) is type(BaseModel) and issubclass(each, Answers) for each in types_in(hint))


def _record_types(hint: object, within: tuple[object, ...] = ()) -> list[type[Record]]:
    """Those anywhere in a type hint, and in the fields of the other models that it names."""
    found = []
    for each in types_in(hint):
        if is_record_type(each):
            found.append(each)
        elif type(each) is type(BaseModel) and each not in within:
            for field in each.model_fields.values():
                found += _record_types(field.annotation, (*within, each))
    return found


def _by_id(hint: Any, *, listed: bool = False) -> Any:
    """The hint with an id in its record's place. None unless it is a record or a list of them, perhaps optional."""
    origin, parts = get_origin(hint), [each for each in get_args(hint) if each not in (NoneType, ...)]
    if is_record_type(hint):
        return Annotated[str, Field(description=f"The id of the {hint.kind()}."), BeforeValidator(_id_of)]
    if origin is Annotated:
        return (inner := _by_id(parts[0], listed=listed)) and Annotated[inner, *parts[1:]]
    if len(parts) != 1 or listed:
        return None
    if origin in (Union, UnionType):
        return (inner := _by_id(parts[0])) and inner | None
    if origin in (list, tuple, Sequence) and (inner := _by_id(parts[0], listed=True)):
        return GenericAlias(origin, (inner, ...) if origin is tuple else inner)
    return None


def _id_of(value: object) -> object:
    """A model may write out the whole record, and timers stored by earlier versions hold whole ones."""
    return value.get("id") if isinstance(value, dict) else value


class _Titled(list[Record]):
    """Records that read as their titles in a question."""

    def __str__(self) -> str:
        return ", ".join(record.title for record in self)


class Tool:
    """A function whose first parameter is the turn. The others, with its docstring, are its schema.

    A record is given by id, and looked up among the person's own. It may be optional, or one of a list.
    """

    def __init__(
        self, function: ToolFunction, *, confirm: Confirm | None = None, first: str = "turn"
    ) -> None:
        self.name = function.__name__
        if not inspect.iscoroutinefunction(function):
            raise TypeError(f"Define {self.name} with `async def`")
        self.function = function
        self.description = inspect.getdoc(function) or ""
        self.confirm = confirm
        self.record_parameters: dict[str, type[Record]] = {}

        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        parameters = list(inspect.signature(function).parameters.items())
        if [name.lstrip("_") for name, _ in parameters[:1]] not in ([first], [""]):
            raise TypeError(f"The first parameter of {self.name} must be `{first}`")
        for name, parameter in parameters[1:]:
            if name not in hints:
                raise TypeError(f"Give the parameter {name} of {self.name} a type")
            hint = hints[name]
            if records := _record_types(hint):
                self.record_parameters[name], kind = records[0], records[0].__name__
                if (hint := _by_id(hint)) is None:
                    raise TypeError(
                        f"A record is given by id, so the parameter {name} of {self.name} must be "
                        f"{kind}, {kind} | None or list[{kind}]. For new data, use a BaseModel"
                    )
            fields[name] = (hint, ... if parameter.default is parameter.empty else parameter.default)
        self.carries_reply = "reply" not in fields and any(_takes_answers(hints[name]) for name in fields)
        """A tool that saves a form's answers also takes the model's reply, which spares a second call."""
        if self.carries_reply:
            fields["reply"] = (str | None, _REPLY)
        self.parameters = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
        self.record_types: list[type[Record]] = [
            *(each for each in _record_types(hints.get("return")) if each is not Record),
            *self.record_parameters.values(),
        ]
        """Those that its signature names."""

    async def bind(self, turn: "Turn", raw: str | Mapping[str, Any]) -> dict[str, Any]:
        """Validate arguments that came as JSON, and fetch the records that they name."""
        validate = (
            self.parameters.model_validate_json if isinstance(raw, str) else self.parameters.model_validate
        )
        try:
            arguments = dict(validate(raw))
        except ValidationError as error:
            raise ToolError(explain(error)) from error
        if self.carries_reply:
            del arguments["reply"]
        for name, type in self.record_parameters.items():
            given = arguments[name]
            if isinstance(given, list | tuple):
                arguments[name] = given.__class__([await _fetch(turn, type, id) for id in given])
            elif given is not None:
                arguments[name] = await _fetch(turn, type, given)
        return arguments

    async def call(self, turn: "Turn", arguments: Mapping[str, Any]) -> object:
        """Run the tool or, if it needs consent, ask for that."""
        if self.confirm is None:
            return await self.run(turn, arguments)
        with turn.undone_on_error():
            if callable(self.confirm):
                question = await self.confirm(turn, **arguments)
            else:
                question = self._question(turn, self.confirm, arguments)
            turn.ask_consent(question, self.name, arguments)
        return None

    def _question(self, turn: "Turn", text: Text, arguments: Mapping[str, Any]) -> str:
        shown = {
            name: _Titled(arguments[name])
            for name in self.record_parameters
            if isinstance(arguments.get(name), list | tuple)
        }
        try:
            return turn.translate(text, **{**arguments, **shown})
        except AttributeError:  # The question may describe an optional record that was left out.
            if absent := [name for name in self.record_parameters if arguments.get(name) is None]:
                raise ToolError(f"Say which {' and '.join(absent)}.") from None
            raise

    async def run(self, turn: "Turn", arguments: Mapping[str, Any]) -> object:
        try:
            with turn.undone_on_error():
                return await self.function(turn, **arguments)
        except ValidationError as error:
            raise ToolError(explain(error)) from error


async def _fetch(turn: "Turn", type: type[Record], id: str) -> Record:
    record = await turn.records.get(type, id)
    if record is None:
        raise ToolError(f"This person has no {type.kind()} with that id.")
    return record
