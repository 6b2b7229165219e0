"""Tools: typed functions that a model, or guided mode, may call."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypeGuard, get_type_hints

from pydantic import ConfigDict, Field, ValidationError, create_model

from frontdesk.core.errors import ToolError, explain
from frontdesk.core.records import Record
from frontdesk.core.texts import Text

if TYPE_CHECKING:
    from frontdesk.core.turn import Turn

ToolFunction = Callable[..., Awaitable[Any]]
Confirm = Text | Callable[..., Awaitable[str]]
"""The question to ask first. A function gets the tool's arguments, and may refuse with `ToolError`."""


def _is_record(hint: object) -> TypeGuard[type[Record]]:
    return inspect.isclass(hint) and issubclass(hint, Record)


class Tool:
    """A function whose first parameter is the turn. The others, with its docstring, are its schema.

    A parameter whose type is a record is given by id, and looked up among the person's own records.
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
            if _is_record(hint):
                self.record_parameters[name] = hint
                hint = Annotated[str, Field(description=f"The id of the {hint.kind()}.")]
            fields[name] = (hint, ... if parameter.default is parameter.empty else parameter.default)
        self.parameters = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
        self.record_types: list[type[Record]] = [
            *filter(_is_record, [hints.get("return")]),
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
        for name, type in self.record_parameters.items():
            record = await turn.records.get(type, arguments[name])
            if record is None:
                raise ToolError(f"This person has no {type.kind()} with that id.")
            arguments[name] = record
        return arguments

    async def call(self, turn: "Turn", arguments: Mapping[str, Any]) -> object:
        """Run the tool or, if it needs consent, ask for that."""
        if self.confirm is None:
            return await self.run(turn, arguments)
        with turn.undone_on_error():
            if callable(self.confirm):
                question = await self.confirm(turn, **arguments)
            else:
                question = turn.translate(self.confirm, **arguments)
            turn.ask_consent(question, self.name, arguments)
        return None

    async def run(self, turn: "Turn", arguments: Mapping[str, Any]) -> object:
        try:
            with turn.undone_on_error():
                return await self.function(turn, **arguments)
        except ValidationError as error:
            raise ToolError(explain(error)) from error
