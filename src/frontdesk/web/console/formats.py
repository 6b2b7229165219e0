"""Template filters."""

import json
import zlib
from contextlib import suppress
from datetime import UTC, date, datetime
from enum import Enum

from markupsafe import Markup
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from frontdesk.channels.markup import render_html
from frontdesk.core.clock import DAY, HOUR, MINUTE
from frontdesk.core.texts import humanize


def moment(at: float | datetime, style: str = "full") -> Markup:
    """A time, which the page's script puts into the reader's zone. The styles are `full` and `short`."""
    if isinstance(at, datetime) and at.tzinfo is None:  # A time with no zone is shown as it is.
        return Markup("{}, {:%H:%M}").format(day(at), at)
    when = at.astimezone(UTC) if isinstance(at, datetime) else datetime.fromtimestamp(at, UTC)
    return Markup('<time datetime="{}" data-style="{}">{}</time>').format(
        when.isoformat(timespec="seconds"), style, f"{when:%Y-%m-%d %H:%M} UTC"
    )


def day(when: date) -> str:
    return f"{when:%b} {when.day}, {when.year}"


def span(seconds: float) -> str:
    """A length of time in its largest unit, rounded down."""
    for unit, length in (("d", DAY), ("h", HOUR), ("m", MINUTE)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return "<1m"


def initials(name: str) -> str:
    return "".join([word[0] for word in name.split() if word[0].isalpha()][:2]).upper() or "#"


def hue(name: str) -> int:
    """Which of the avatar colours a name always gets."""
    return zlib.crc32(name.encode()) % 6


def markdown(text: str) -> Markup:
    return Markup(render_html(text))  # Raw HTML is switched off in the renderer.


def plain(value: object) -> str:
    """A value on one line, for people."""
    match value:
        case bool():
            return "Yes" if value else "No"
        case Enum() | BaseModel():
            return plain(to_jsonable_python(value))
        case list() | tuple():
            return ", ".join(map(plain, value))
        case dict():
            return "; ".join(
                f"{humanize(str(key))}: {plain(item)}" for key, item in value.items() if plain(item)
            )
        case _:
            return "" if value is None else str(value)


def indented(value: object) -> str:
    """JSON for reading. Text that is not JSON stays as it is."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


FILTERS = {
    each.__name__: each for each in (moment, day, span, initials, hue, humanize, markdown, plain, indented)
}
