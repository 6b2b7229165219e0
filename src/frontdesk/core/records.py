"""Typed records, and how they are looked up."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, ClassVar, Generic, Self, TypeGuard, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field

from frontdesk.core.ids import readable_id

BOOKKEEPING = frozenset({"id", "owner", "version", "created_at", "updated_at"})
KEY_FORMAT = 2
"""Raise it when `index_key` changes, and every stored index is rebuilt."""
_LONGEST_KEY = 200
_NUMBER = "\x01"
"""Begins the key of a number, and no other key."""
_COMPLEMENT = str.maketrans("0123456789", "9876543210")
_NEVER = datetime.fromtimestamp(0, UTC)


class Record(BaseModel):
    """Something an assistant keeps for a person. Immutable: change it through `turn.records`."""

    model_config = ConfigDict(frozen=True, extra="ignore", use_attribute_docstrings=True)

    indexes: ClassVar[tuple[str, ...]] = ()
    """The fields and properties that queries may name. A list or tuple is indexed by each of its items."""
    index_version: ClassVar[int] = 1
    """Raise it when an indexed property is worked out differently, and stored records are indexed again."""
    soft_delete: ClassVar[bool] = False
    """Whether a deleted record's fields and history stay in the database. By default they are erased."""

    id: str = Field(default_factory=readable_id)
    owner: str = ""
    version: int = 0
    """0 until it is stored."""
    created_at: datetime = _NEVER
    updated_at: datetime = _NEVER

    @classmethod
    def kind(cls) -> str:
        """The name under which the type is stored. Override it to rename the class and keep its data."""
        return cls.__name__

    @property
    def title(self) -> str:
        """How a person would tell this record from their others."""
        return next((value for value in self.data().values() if value and isinstance(value, str)), self.id)

    def data(self) -> dict[str, Any]:
        """The fields as JSON values, without the bookkeeping."""
        return self.model_dump(mode="json", exclude=set(BOOKKEEPING), exclude_computed_fields=True)

    def changed(self, **changes: object) -> Self:
        """A validated copy."""
        if unknown := changes.keys() - (type(self).model_fields.keys() - BOOKKEEPING):
            raise TypeError(f"{self.kind()} has no field to change called {', '.join(sorted(unknown))}")
        return self.model_validate({**dict(self), **changes}, by_name=True)

    def index_keys(self, name: str) -> set[str]:
        value = getattr(self, name)
        items = value if isinstance(value, list | tuple | set | frozenset) else [value]
        return {index_key(item) for item in items if item is not None}

    def index_entries(self) -> Iterator[tuple[str, str]]:
        return ((name, key) for name in self.indexes for key in self.index_keys(name))


R = TypeVar("R", bound=Record)


def is_record_type(hint: object) -> TypeGuard[type[Record]]:
    return get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, Record)


def types_in(hint: object) -> Iterator[object]:
    """A type hint and all that it is made of: `list[int]` gives itself and `int`."""
    yield hint
    for each in get_args(hint):
        yield from types_in(each)


def records_in(values: Iterable[object]) -> Iterator[Record]:
    """The records among a call's arguments, alone or in lists."""
    for value in values:
        if isinstance(value, Record):
            yield value
        elif isinstance(value, list | tuple):
            yield from records_in(value)


def index_key(value: object) -> str:
    """A value as text that sorts as the value does."""
    match value:
        case bool():
            return str(value).lower()
        case float() if not value.is_integer():
            return _number_key(Decimal(str(value)))  # As it is written, so that 0.1 finds Decimal("0.1").
        case int() | float() | Decimal():
            return _number_key(Decimal(value))
        case timedelta():
            return index_key(value.total_seconds())
        case datetime():
            return value.astimezone(UTC).isoformat()
        case date():
            return value.isoformat()
        case _:
            return str(value)[:_LONGEST_KEY].replace("\0", "").lstrip(_NUMBER)


def _number_key(number: Decimal) -> str:
    """Its sign, exponent and digits, written so that they sort. The number itself follows, after a space."""
    if not number.is_finite():
        return _NUMBER + ("5 NaN" if number.is_nan() else "0 -Infinity" if number < 0 else "4 Infinity")
    if not number:
        return f"{_NUMBER}2 0"
    digits = "".join(map(str, number.as_tuple().digits[:_LONGEST_KEY])).rstrip("0")
    written = f"{digits}e{number.adjusted() - len(digits) + 1}"
    size = f"{number.adjusted() + 5 * 10**18}{digits}"  # No exponent has more than 19 digits.
    if number > 0:
        return f"{_NUMBER}3{size} {written}"
    # "~" sorts after every digit, which puts -1.2 above -1.23.
    return f"{_NUMBER}1{size.translate(_COMPLEMENT)}~ -{written}"


def index_value(type: type[Record], index: str, key: str) -> Any:
    """What a key stands for: a number as a number, and anything else as its text."""
    if not key.startswith(_NUMBER):
        return key
    number, declared = Decimal(key.rpartition(" ")[2]), type.model_fields.get(index)
    if number.is_finite() and number == number.to_integral_value() and number.adjusted() < _LONGEST_KEY:
        return int(number)
    return float(number) if declared and float in types_in(declared.annotation) else number


@dataclass(frozen=True)
class Between:
    """A range with both ends included. Either may be left open."""

    low: object = None
    high: object = None

    def keys(self) -> tuple[str, str]:
        return (
            "" if self.low is None else index_key(self.low),
            "\U0010ffff" if self.high is None else index_key(self.high),
        )


@dataclass(frozen=True)
class Containing:
    """Text with each of `parts` somewhere in it. Index and search in lower case."""

    parts: str | tuple[str, ...]


@dataclass(frozen=True)
class Condition:
    """A record meets it if one of its keys in `index` does."""

    index: str
    low: str
    high: str
    part: str = ""

    def keys(self, record: Record) -> list[str]:
        return [
            key for key in record.index_keys(self.index) if self.low <= key <= self.high and self.part in key
        ]


@dataclass(frozen=True)
class Query(Generic[R]):
    type: type[R]
    where: Mapping[str, object] = field(default_factory=dict)
    """For each index, a value, a `Between` or a `Containing`."""
    id: str | None = None
    without: frozenset[str] = frozenset()
    """Ids to leave out."""
    limit: int | None = None
    """Keep only the newest so many. Results come oldest first."""
    order_by: str | None = None
    """An index. Results then come by their lowest matching key in it, and `limit` keeps the first."""
    deleted: bool = False
    """Find the deleted records instead. They are in no index."""

    def __post_init__(self) -> None:
        if unknown := {*self.where, *filter(None, [self.order_by])} - set(self.type.indexes):
            raise TypeError(
                f"Add {', '.join(sorted(unknown))} to {self.type.__name__}.indexes to search by it"
            )

    def conditions(self) -> list[Condition]:
        """With `order_by`, the first is on that index: a record with no key in it is left out."""
        where = {self.order_by: Between(), **self.where} if self.order_by else self.where
        found = []
        for name, wanted in where.items():
            if isinstance(wanted, Containing):
                parts = [wanted.parts] if isinstance(wanted.parts, str) else wanted.parts or [""]
                found += [Condition(name, *Between().keys(), index_key(part)) for part in parts]
            else:
                found.append(
                    Condition(
                        name, *(wanted if isinstance(wanted, Between) else Between(wanted, wanted)).keys()
                    )
                )
        return found

    def matches(self, record: Record) -> bool:
        return (
            record.kind() == self.type.kind()
            and self.id in (None, record.id)
            and all(condition.keys(record) for condition in self.conditions())
        )

    def arrange(self, records: Iterable[R]) -> list[R]:
        """Matching records in the query's order, up to its limit."""
        if self.order_by:
            first = self.conditions()[0]
            return sorted(records, key=lambda record: (min(first.keys(record), default=""), record.id))[
                : self.limit
            ]
        return sorted(records, key=lambda record: record.created_at)[-(self.limit or 0) :]
