"""JSON, JSON Lines, and the records of a request."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from stanchion.errors import DataError
from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored, from_written
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import label_of

_NOT_SPACE = re.compile(r"\S")
_SHAPES = 'A JSON table is a list of records, [{"y": 1, "x": 2}, ...], or an object of columns, {"y": [1, ...], ...}.'


def read_json(text: str, options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    document = _load(text)
    if isinstance(document, dict):
        rows = document.get("data", document.get("rows"))
        if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
            document = rows
        elif isinstance(rows, list) and "columns" in document:  # pandas, orient="split"
            document = [dict(zip(document["columns"], row, strict=True)) for row in rows]
        elif all(isinstance(column, dict) for column in document.values()):  # pandas's default
            index = dict.fromkeys(key for column in document.values() for key in column)
            limits.check_shape(len(index), len(document))
            document = {name: [column.get(key) for key in index] for name, column in document.items()}
        elif not all(isinstance(column, list) for column in document.values()):
            document = [document]
    if isinstance(document, list):
        return read_records(document, options, limits)
    if len(set(map(len, document.values()))) > 1:
        raise DataError(f"The columns differ in length. {_SHAPES}", code="unreadable_file")
    return read_lists(document, options)


def _load(text: str) -> Any:
    """One value, or a list of several that follow each other, as in JSON Lines."""
    decoder, values, position = json.JSONDecoder(), [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        detail = f"The JSON is broken at line {error.lineno:,}, character {error.colno:,}: {error.msg}."
        raise DataError(detail, code="unreadable_file", line=error.lineno) from None
    return values[0] if len(values) == 1 else values


def read_records(records: Sequence[Any], options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    """A key that a record lacks is a gap."""
    names: dict[str, object] = {}
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise DataError(f"Row {number:,} is not a record. {_SHAPES}", code="unreadable_file")
        names |= record
    limits.check_shape(len(records), len(names))
    return read_lists({name: [record.get(name) for record in records] for name in names}, options)


def read_lists(columns: Mapping[str, Sequence[object]], options: ReadOptions) -> dict[str, pl.Series]:
    return {name: _column(name, cells, options) for name, cells in columns.items()}


def _column(name: str, cells: Sequence[Any], options: ReadOptions) -> pl.Series:
    types = set(map(type, cells)) - {type(None)}
    if types <= {int, float} and (int not in types or all(abs(cell) < 1e15 for cell in cells if cell is not None)):
        return from_stored({name: pl.Series(cells, dtype=pl.Float64)}, options)[name]
    if len(types) == 1 and not types & {int, list, dict}:
        return from_stored({name: pl.Series(cells)}, options)[name]
    # Numbers among text, such as "NA", are read as a text file's cells would be.
    text = [None if cell in (None, "", *options.missing) or cell != cell else label_of(cell) for cell in cells]
    return from_written(pl.DataFrame({"cells": text}, {"cells": pl.String}), [name], options, ".")[name]
