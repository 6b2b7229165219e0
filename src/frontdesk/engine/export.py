"""An assistant's records as flat rows, and those as CSV, JSON or GeoJSON."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic_core import to_json, to_jsonable_python

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.texts import flatten
from frontdesk.engine.deployment import Deployment
from frontdesk.store import browsing
from frontdesk.store.browsing import Selection
from frontdesk.store.transaction import Transaction

Format = Literal["csv", "json", "geojson"]
Row = dict[str, Any]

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
        let_go(found)
        return flat
    return _flat(
        {**({"kind": record.kind()} if len(selections) > 1 else {}), **record.model_dump(mode="json")}
        for each in selections
        for record in browsing.every(tx, each)
    )


def let_go(items: list[Any]) -> None:
    """Empty a list item by item. Freeing a long one at once keeps Python's lock, and so stops the event loop."""
    while items:
        items.pop()


def render(rows: list[Row], format: Format) -> bytes:
    if format == "csv":
        return _csv(rows)
    if format == "json":
        return _json(b"[", rows, b"]")
    return _json(b'{"type": "FeatureCollection", "features": [', map(_feature, rows), b"]}")


def _json(opening: bytes, items: Iterable[Row], closing: bytes) -> bytes:
    """Item by item: one call for them all would stop the event loop too."""
    file = io.BytesIO()
    file.write(opening)
    for place, item in enumerate(items):
        file.write((b",\n" if place else b"\n") + to_json(item, indent=2))
    file.write(b"\n%s\n" % closing)
    return file.getvalue()


def _flat(nested: Iterable[Mapping[str, object]]) -> list[Row]:
    return [{name: _cell(value) for name, value in flatten(to_jsonable_python(row))} for row in nested]


def _cell(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(item if isinstance(item, str) else to_json(item).decode() for item in value)
    return value


def _csv(rows: list[Row]) -> bytes:
    # Without the mark, Excel misreads accents.
    output = io.TextIOWrapper(file := io.BytesIO(), "utf-8-sig", newline="")
    writer = csv.DictWriter(output, list(dict.fromkeys(name for row in rows for name in row)) or ["id"])
    writer.writeheader()
    writer.writerows({name: _defused(value) for name, value in row.items()} for row in rows)
    output.flush()
    return file.getvalue()


def _defused(value: object) -> object:
    """A spreadsheet runs text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


def _feature(row: Row) -> Row:
    located = row.get("latitude") is not None and row.get("longitude") is not None
    geometry = {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]} if located else None
    return {"type": "Feature", "geometry": geometry, "properties": row}
