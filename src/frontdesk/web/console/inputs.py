"""A model's fields as the inputs of a form, and what was posted as values for the model to validate."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, takewhile
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python
from starlette.datastructures import FormData

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.texts import humanize

Kind = Literal[
    "text", "story", "number", "date", "time", "select", "checkbox", "checks", "lines", "group", "rows"
]
Words = Callable[[str], str]

_LONGEST_LINE = 300
_FORMATS: dict[str | None, Kind] = {
    None: "text",
    "zoneinfo": "text",
    "email": "text",
    "date": "date",
    "time": "time",
}


@dataclass(frozen=True)
class Input:
    name: str
    label: str
    kind: Kind
    help: str = ""
    required: bool = False
    nullable: bool = False
    default: Any = None
    options: Sequence[tuple[Any, str]] = ()
    parts: Sequence["Input"] = ()
    """Of a group, or of each row."""


def inputs_of(model: type[BaseModel], words: Words = humanize) -> dict[str, Input]:
    """A field that no input suits is left out, and so is a secret."""
    schema = _schema(model)
    return {each.name: each for each in _inputs(schema, schema.get("$defs", {}), words)}


def values_of(model: BaseModel, inputs: Iterable[Input]) -> dict[str, Any]:
    values = {each.name: getattr(model, each.name) for each in inputs}
    return dict(to_jsonable_python(values, by_alias=False, fallback=str))


def posted(inputs: Iterable[Input], form: FormData, prefix: str = "") -> dict[str, Any]:
    return {each.name: _posted(each, form, prefix + each.name) for each in inputs}


@contextmanager
def refusing(words: Words = humanize) -> Iterator[None]:
    """Show a model's objections to what was posted as the form's error."""
    try:
        yield
    except ValidationError as error:
        raise refusal(error, words) from None


def refusal(error: ValidationError, words: Words = humanize) -> FrontdeskError:
    """Names each field as its form does."""
    lines = []
    for problem in error.errors():
        place = (str(part + 1) if isinstance(part, int) else words(part) for part in problem["loc"])
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        reason = "it is required" if problem["input"] in ("", None) else reason
        lines.append(humanize(": ".join(filter(None, (", ".join(place), reason)))) + ".")
    return FrontdeskError("\n".join(lines))


_schema: Callable[[Any], dict[str, Any]] = cache(lambda model: model.model_json_schema(by_alias=False))


def _inputs(schema: Mapping[str, Any], known: Mapping[str, Any], words: Words) -> Iterator[Input]:
    for name, field in schema.get("properties", {}).items():
        blank = Input(
            name,
            humanize(words(name)),
            "text",
            field.get("description", ""),
            required=name in schema.get("required", ()),
            nullable={"type": "null"} in field.get("anyOf", ()),
            default=field.get("default"),
        )
        if found := _shaped(blank, _resolved(field, known), known, words):
            yield found


def _resolved(field: Mapping[str, Any], known: Mapping[str, Any]) -> Mapping[str, Any]:
    inner = field.get("anyOf", [field])[0]
    return {**field, **(known[inner["$ref"].rpartition("/")[2]] if "$ref" in inner else inner)}


def _shaped(blank: Input, field: Mapping[str, Any], known: Mapping[str, Any], words: Words) -> Input | None:
    match field:
        case {"enum": values}:
            options = [(each, humanize(words(str(each)))) for each in values]
            return replace(blank, kind="select", options=options)
        case {"type": "boolean"}:
            kind: Kind = "select" if blank.nullable else "checkbox"
            return replace(blank, kind=kind, options=[(True, "Yes"), (False, "No")])
        case {"type": "integer" | "number"}:
            return replace(blank, kind="number")
        case {"type": "string", "maxLength": longest} if longest > _LONGEST_LINE and "format" not in field:
            return replace(blank, kind="story")
        case {"format": "date-time"}:  # As text, because a browser's own input would drop the offset.
            return replace(blank, help=f"{blank.help} Such as 2030-05-04 19:00.".strip())
        case {"type": "string"} if field.get("format") in _FORMATS:
            return replace(blank, kind=_FORMATS[field.get("format")])
        case {"properties": _}:
            # Without its own definition, a model that contains itself comes to an end.
            rest: dict[str, Any] = {
                name: {} if each.get("title") == field["title"] else each for name, each in known.items()
            }
            return replace(blank, kind="group", parts=tuple(_inputs(field, rest, words)))
        case {"items": items} if item := _shaped(blank, _resolved(items, known), known, words):
            several: dict[Kind, Kind] = {"select": "checks", "group": "rows"}
            return replace(item, kind=several.get(item.kind, "lines"))
    return None


def _posted(input: Input, form: FormData, name: str) -> Any:
    given = [
        each.replace("\r\n", "\n").replace("\0", "") for each in form.getlist(name) if isinstance(each, str)
    ]
    text, options = given[0].strip() if given else "", {str(value): value for value, _ in input.options}
    match input.kind:
        case "group":
            parts = posted(input.parts, form, f"{name}.")
            return None if input.nullable and not any(parts.values()) else parts
        case "rows":
            prefixes = takewhile(lambda each: each in form, (f"{name}.{number}." for number in count()))
            rows = (posted(input.parts, form, prefix) for prefix in prefixes)
            return [row for row in rows if any(row.values())]
        case "checkbox":
            return bool(given)
        case "checks":
            return [options.get(each, each) for each in given]
        case "lines":
            return [line.strip() for line in text.splitlines() if line.strip()]
        case _:
            return None if input.nullable and not text else options.get(text, text)
