"""Whether a stored value is what a script expects. A script's values may all be text."""

from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python


def contains(text: str, part: object) -> bool:
    return _folded(part) in _folded(text)


def matches(found: object, wanted: object) -> bool:
    """A value must equal it, and a list's every part must appear in it. A number counts the items of a list."""
    stored = to_jsonable_python(found, fallback=str)
    match wanted:
        case None:
            return stored in (None, "", [], {})
        case {"any": list(options)}:
            return any(matches(found, [option]) for option in options)
        case Mapping():
            return isinstance(stored, dict) and all(
                key in stored and matches(stored[key], value) for key, value in wanted.items()
            )
        case [] | ():
            return matches(found, None)
        case list() | tuple():
            items = stored if isinstance(stored, list) else [stored]
            return all(any(_holds(item, part) for item in items) for part in wanted)
    if isinstance(stored, list):
        return _equals(len(stored), wanted)
    return found is not None and _equals(found, wanted)


def loosened(found: object, wanted: object) -> object:
    """A form's answers are in people's own words: text need only appear, and a list holds alternatives."""
    if isinstance(wanted, list):
        return {"any": wanted}
    return [wanted] if isinstance(found, str) and isinstance(wanted, str) else wanted


def _holds(item: object, part: object) -> bool:
    return contains(item, part) if isinstance(item, str) and part is not None else matches(item, part)


def _equals(found: object, wanted: object) -> bool:
    if isinstance(stored := to_jsonable_python(found, fallback=str), str) and _folded(stored) == _folded(
        wanted
    ):
        return True
    try:
        return TypeAdapter(type(found)).validate_python(wanted) == found
    except ValidationError:
        return False


def _folded(value: object) -> str:
    return " ".join(str(value).casefold().replace("’", "'").split())
