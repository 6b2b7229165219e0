"""An assistant's records as flat rows, and those as CSV, JSON or GeoJSON."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal

from pydantic_core import to_json, to_jsonable_python

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.texts import flatten
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import browsing
from frontdesk.store.browsing import Selection
from frontdesk.store.transaction import Transaction

Format = Literal["csv", "json", "geojson"]
Row = dict[str, Any]

_PIECE = 200
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def rows(tx: Transaction, deployment: Deployment, chosen: Selection[Any] | None = None) -> list[Row]:
    """Default: of every kind and everyone."""
    assistant, types = deployment.assistant, list(deployment.assistant.record_types.values())
    if not types:
        raise FrontdeskError(f"{deployment.name} keeps no records.")
    selections = [chosen] if chosen else [Selection(deployment.scope(None), type) for type in types]
    if assistant.hooks.export and selections[0].type is types[0]:
        found = browsing.every(tx, selections[0])
        flat = _flat(assistant.hooks.export(found))
        while found:  # Freeing all the records at once would stop the event loop.
            found.pop()
        return flat
    return _flat(
        {**({"kind": record.kind()} if len(selections) > 1 else {}), **record.model_dump(mode="json")}
        for each in selections
        for record in browsing.every(tx, each)
    )


def render(rows: list[Row], format: Format) -> Iterator[bytes]:
    """Empties `rows`."""
    if format == "csv":
        return _csv(rows)
    if format == "json":
        return _json(b"[", rows, lambda row: row, b"]")
    return _json(b'{"type": "FeatureCollection", "features": [', rows, _feature, b"]}")


def _in_pieces(rows: list[Row]) -> Iterator[list[Row]]:
    """Empties the list. Copying or freeing much at once keeps Python's lock, and so stops the event loop."""
    while piece := rows[:_PIECE]:
        del rows[:_PIECE]
        yield piece


def _json(opening: bytes, rows: list[Row], shape: Callable[[Row], Row], closing: bytes) -> Iterator[bytes]:
    yield opening
    for place, piece in enumerate(_in_pieces(rows)):
        yield (b",\n" if place else b"\n") + b",\n".join(to_json(shape(row), indent=2) for row in piece)
    yield b"\n%s\n" % closing


def _flat(nested: Iterable[Mapping[str, object]]) -> list[Row]:
    return [{name: _cell(value) for name, value in flatten(to_jsonable_python(row))} for row in nested]


def _cell(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(item if isinstance(item, str) else to_json(item).decode() for item in value)
    return value


def _csv(rows: list[Row]) -> Iterator[bytes]:
    columns = list(dict.fromkeys(name for row in rows for name in row)) or ["id"]
    yield codecs.BOM_UTF8 + _lines([columns])  # Without the byte order mark, Excel misreads accents.
    for piece in _in_pieces(rows):
        yield _lines([_without_formula(row.get(name)) for name in columns] for row in piece)


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(output := io.StringIO()).writerows(rows)
    return output.getvalue().encode()


def _without_formula(value: object) -> object:
    """A spreadsheet runs text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


def _feature(row: Row) -> Row:
    located = row.get("latitude") is not None and row.get("longitude") is not None
    geometry = {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]} if located else None
    return {"type": "Feature", "geometry": geometry, "properties": row}
