"""Telling someone what is wrong in a file that they wrote, without quoting a value: it may be a secret."""

import difflib
import inspect
import re
from collections.abc import Iterable, Sequence
from typing import Any, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ValidationError

Key = tuple[str | int, ...]

_MOST_LISTED = 25
_REASONS = {
    "missing": "required, but missing. Add it.",
    "string_type": "should be text, in quotes",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "should be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "should be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "should be true or false"),
    **dict.fromkeys(("list_type", "tuple_type"), "should be a list, in square brackets"),
    **dict.fromkeys(("dict_type", "model_type"), "should be a table of keys and values"),
    **dict.fromkeys(("time_type", "time_parsing"), 'should be a time, such as "21:00"'),
    **dict.fromkeys(("zoneinfo_str", "zoneinfo_type"), 'should be a time zone, such as "America/Chicago"'),
    "path_type": "should be a path, in quotes",
}


def like(pattern: str, advice: str) -> AfterValidator:
    """As `Field(pattern=...)`, but its error shows `advice` in place of the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"should be {advice}")
        return text

    return AfterValidator(check)


def unknown(name: str, known: Iterable[str], what: str = "key") -> str:
    choices = list(known)
    if close := difflib.get_close_matches(name.lower(), choices, 1, cutoff=0.7):
        return f"unknown {what}. Did you mean {close[0]}?"
    if not choices:
        return f"unknown {what}, and there are none here. Remove it."
    more = " and others" if choices[_MOST_LISTED:] else ""
    return f"unknown {what}. Choose from: {', '.join(choices[:_MOST_LISTED])}{more}."


def mistakes(
    error: ValidationError, model: type[BaseModel], written: object, also: Sequence[str] = ()
) -> dict[Key, str]:
    """What is wrong with each key. `also` are keys that are allowed beside the model's own."""
    found: dict[Key, str] = {}
    for problem in error.errors():
        key = _as_written(problem["loc"], written)
        if problem["type"] == "extra_forbidden":
            reason = unknown(str(key[-1]), [*_keys_beside(model, key), *(() if key[1:] else also)])
        elif problem["type"] == "model_type" and (keys := _keys_beside(model, (*key, ""))):
            reason = f"should be a table, with keys such as {' and '.join(keys[:2])}"
        elif problem.get("ctx", {}).get("min_length") == 1:
            reason = "should not be empty"
        else:
            message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            reason = _REASONS.get(problem["type"], message)
        if problem["type"] == "missing":
            key = (*key, problem["loc"][-1])
        # A union complains once for each of its members. The first, or the deepest, says enough.
        if not (key and any(other[: len(key)] == key for other in found)):
            found[key] = reason
    return found


def _as_written(location: Key, written: Any) -> Key:
    """Without the names that pydantic gives to the members of a union."""
    key: list[str | int] = []
    for part in location:
        if isinstance(written, dict | list) and part in (
            written if isinstance(written, dict) else range(len(written))
        ):
            key.append(part)
            written = written[part]  # type: ignore[index]
    return tuple(key)


def _keys_beside(annotation: Any, key: Key) -> list[str]:
    if get_origin(annotation) is None and inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        if not key[1:]:
            return [name for name, field in annotation.model_fields.items() if not field.exclude]
        field = annotation.model_fields.get(str(key[0]))
        return _keys_beside(field.annotation, key[1:]) if field else []
    inner = key[1:] if get_origin(annotation) in (dict, list, tuple) else key
    return [name for each in get_args(annotation) for name in _keys_beside(each, inner)]
