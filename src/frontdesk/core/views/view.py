"""A record type's pages: its list, and what is shown and can be done for one record."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Self

from pydantic import BaseModel

from frontdesk.core.records import R
from frontdesk.core.staging import Records
from frontdesk.core.texts import humanize
from frontdesk.core.views.blocks import Block, Map


@dataclass(frozen=True)
class Viewer:
    """Someone who is looking at a view. As on a `Turn`, writes to `records` are staged."""

    email: str
    records: Records
    """Everyone's, or in a view of their `own`, theirs."""
    settings: Any
    now: datetime


@dataclass(frozen=True)
class Column:
    label: str
    value: Callable[[Viewer, Any], object]
    """Given the viewer and a record: text, a number, a date, a `Badge`, a `Cell`, or a list of these."""
    wide: bool = False
    """Left out on a phone."""


@dataclass(frozen=True)
class Filter:
    label: str
    options: Mapping[str, Mapping[str, object]]
    """For each option's label, what `records.find` would be given."""

    @classmethod
    def on(cls, label: str, index: str, values: Mapping[Any, str] | Sequence[Any]) -> Self:
        """An option for each value of an index. A mapping gives their labels."""
        labels = values if isinstance(values, Mapping) else {each: humanize(str(each)) for each in values}
        return cls(label, {text: {index: value} for value, text in labels.items()})


@dataclass(frozen=True)
class Action:
    """A small form on a record's page."""

    label: str
    form: type[BaseModel]
    """A field that the record also has starts with its value, and is refused if the record changes meanwhile."""
    run: Callable[[Viewer, Any, Any], object]
    """Given the viewer, the record and the filled-in form, stages the change."""


@dataclass(frozen=True)
class Duplicates:
    index: str
    """Records that share a key in it are compared."""
    test: Callable[[Any, Any, Any], bool]
    """Given two records and a key that they share."""
    compare: Sequence[Column]
    most_alike: int = 50
    """A key on more records than this tells nothing."""


@dataclass(frozen=True)
class Upload:
    content: bytes
    options: Any
    """The filled-in `Import.options`."""
    columns: Mapping[str, str]
    """Headings that the person mapped by hand. "" leaves one out."""


@dataclass(frozen=True, kw_only=True)
class Preview:
    faults: Sequence[str] = ()
    """While there are any, nothing can be imported."""
    warnings: Sequence[str] = ()
    left_out: Sequence[str] = ()
    """A line for each row that is passed over on purpose."""
    unchanged: int = 0
    columns: Mapping[str, str | None] = field(default_factory=dict)
    """The field that each heading was taken for."""


@dataclass(frozen=True, kw_only=True)
class Import:
    run: Callable[[Viewer, Upload], Awaitable[Preview]]
    """Stages what the file would change. The console shows that, and stores it once it is confirmed."""
    options: type[BaseModel]
    fields: Mapping[str, str]
    """What a column can be mapped to, with labels."""
    hint: str = ""


@dataclass(frozen=True)
class Download:
    label: str
    filename: str
    content: Callable[[Viewer], Awaitable[bytes]]


def _spaced(name: str) -> str:
    return name.replace("_", " ")


@dataclass(frozen=True, kw_only=True)
class View(Generic[R]):
    """Whatever is left out is worked out from the record's fields."""

    type: type[R]
    title: str = ""
    intro: str = ""
    icon: str = "list"
    own: bool = False
    """Each account has these pages for its own records, and may add and delete them. Staff have no list."""
    label: Callable[[str], str] = _spaced
    """Words for the name of a field or a choice."""

    columns: Sequence[Column] = ()
    """The first one links to the record."""
    order: str | None = None
    """An index in which every record has one key. With a leading "-", highest first. Default: the newest."""
    search: str | None = None
    """An index of `words(...)`. Without one, the stored text is searched, which is slower."""
    filters: Callable[[Viewer], Awaitable[Sequence[Filter]]] | None = None
    summary: Callable[[Viewer], Awaitable[Sequence[Block]]] | None = None
    """Above the list."""
    counts: Callable[[Viewer], Awaitable[Mapping[str, Sequence[Block]]]] | None = None
    """A page of its own, with blocks under each heading."""
    map: Map | None = None
    duplicates: Duplicates | None = None

    detail: Callable[[Viewer, R], Sequence[Block]] | None = None
    actions: Sequence[Action] = ()
    form: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The fields that can be edited, under their headings."""
    check: Callable[[Viewer, R], Awaitable[None]] | None = None
    """Given a record that the form is about to save, may raise `FrontdeskError`."""
    importer: Import | None = None
    downloads: Sequence[Download] = ()

    def __post_init__(self) -> None:
        named = (
            self.order and self.order.removeprefix("-"),
            self.search,
            self.map and self.map.point,
            self.duplicates and self.duplicates.index,
        )
        if unknown := {str(name) for name in named if name} - set(self.type.indexes):
            raise TypeError(f"Add {', '.join(sorted(unknown))} to {self.type.__name__}.indexes")
        if unknown := {name for names in self.form.values() for name in names} - set(self.type.model_fields):
            raise TypeError(f"{self.type.__name__} has no field called {', '.join(sorted(unknown))}")
        if self.importer and not self.own:
            raise TypeError("Imported records need an owner: give the view own=True")
