"""The statements that every message needs, made as cheap as the driver allows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import JSON, Dialect, Insert, Select, TextClause, Update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import TypeEngine

from frontdesk.store.transaction import Transaction

Statement = Select[*tuple[Any, ...]] | Insert | Update | TextClause
Values = Sequence[Any]
_Conversions = list[tuple[int, Callable[[Any], Any]]]


class Prepared:
    """A statement that is compiled once and then goes straight to the driver, which is faster than SQLAlchemy's call.

    Its rows have no names, and it can hold no `IN` of a list.
    """

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self._compiled: dict[tuple[object, ...], _Compiled] = {}

    def rows(self, tx: Transaction, /, **parameters: object) -> Sequence[Values]:
        return self._execute(tx, parameters)

    def row(self, tx: Transaction, /, **parameters: object) -> Values | None:
        rows = self._execute(tx, parameters)
        return rows[0] if rows else None

    def value(self, tx: Transaction, /, **parameters: object) -> Any:
        rows = self._execute(tx, parameters)
        return rows[0][0] if rows else None

    def run(self, tx: Transaction, /, **parameters: object) -> int:
        """Returns how many rows it changed."""
        self._execute(tx, parameters, fetch=False)
        return int(tx.cursor.rowcount)

    def insert(self, tx: Transaction, /, **parameters: object) -> int:
        """Returns the new row's serial id."""
        returned = self._execute(tx, parameters, fetch=not tx.sqlite)
        return int(returned[0][0] if returned else tx.cursor.lastrowid)

    def _execute(
        self, tx: Transaction, parameters: Mapping[str, object], *, fetch: bool = True
    ) -> Sequence[Values]:
        tx.spend(1)
        if (compiled := self._compiled.get(key := (tx.sqlite, *parameters))) is None:
            compiled = self._compiled[key] = _Compiled(self.statement, tx.connection.dialect, [*parameters])
        values: Values = (*parameters.values(), *compiled.constants)
        if compiled.going_in:
            values = _converted(values, compiled.going_in)
        try:
            tx.cursor.execute(
                compiled.sql, values if tx.sqlite else dict(zip(compiled.order, values, strict=True))
            )
            rows: list[Values] = tx.cursor.fetchall() if fetch else []
        except compiled.error as error:
            raise DBAPIError.instance(compiled.sql, None, error, compiled.error) from error
        return [_converted(row, compiled.coming_out) for row in rows] if compiled.coming_out else rows


class _Compiled:
    """SQL whose parameters come in `order`: first `names`, and then the statement's own constants."""

    def __init__(self, statement: Statement, dialect: Dialect, names: Sequence[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        given = compiled.construct_params(dict.fromkeys(names))  # Raises if one is missing.
        self.order = order = list(dict.fromkeys([*names, *given]))
        self.constants = [given[name] for name in order[len(names) :]]
        self.going_in = _conversions(
            dialect, [compiled.binds[name].type for name in order], lambda type: type.bind_processor(dialect)
        )
        self.sql, self.error = compiled.string, dialect.loaded_dbapi.Error
        self.coming_out: _Conversions = []
        if dialect.name == "sqlite":  # It takes its parameters by number, and has no booleans or JSON.
            numbers = (order.index(name) + 1 for name in compiled.positiontup or ())
            self.sql = self.sql.replace("?", "?{}").format(*numbers)
            columns = statement.selected_columns if isinstance(statement, Select) else ()
            self.coming_out = _conversions(
                dialect,
                [column.type for column in columns],
                lambda type: _from_json if isinstance(type, JSON) else type.result_processor(dialect, None),
            )


def _conversions(
    dialect: Dialect, types: Sequence[TypeEngine[Any]], processor: Callable[[TypeEngine[Any]], Any]
) -> _Conversions:
    found = (processor(type.dialect_impl(dialect)) for type in types)
    return [(place, convert) for place, convert in enumerate(found) if convert]


def _converted(values: Values, conversions: _Conversions) -> Values:
    converted = [*values]
    for place, convert in conversions:
        converted[place] = convert(values[place])
    return converted


def _from_json(stored: object) -> object:
    """SQLite keeps a JSON number as a number."""
    return from_json(stored) if isinstance(stored, str) else stored
