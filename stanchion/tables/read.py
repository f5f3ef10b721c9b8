"""A user's file or records -> a Table."""

import bz2
import gzip
import io
import lzma
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

import chardet
import numpy as np
import polars as pl

from stanchion.errors import DataError, StanchionError
from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored
from stanchion.tables.formats.delimited import read_delimited
from stanchion.tables.formats.records import read_json, read_lists, read_records
from stanchion.tables.layout.grid import told_apart
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import Table

_PACKED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}

# By their first bytes. The readers are imported when first needed, since together they take seconds to load.
_BINARY = {
    rb"PAR1.*PAR1\Z": ("Parquet", "parquet:read_parquet"),
    rb"PK\x03\x04": ("xlsx", "workbook:read_xlsx"),
    rb"\xd0\xcf\x11\xe0": ("xls", "workbook:read_workbook"),
    rb"\$FL[23]": ("SPSS", "labelled:read_sav"),
    rb"<stata_dta>|[n-s][\x01\x02]\x01": ("Stata", "labelled:read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "labelled:read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS transport", "labelled:read_xpt"),
    rb"X\n\0\0\0[\x02\x03]|A\n[23]\n[0-9]{6}\n[0-9]{6}\n": ("rds", "rds:read_rds"),
}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_FORMATS = "Send CSV, TSV, JSON, JSON Lines, Parquet, xlsx, xls, sav, dta, sas7bdat, xpt or rds."


def read_table(path: Path, options: ReadOptions | None = None, limits: TableLimits | None = None) -> Table:
    """The format is told from the content, never from the file's name."""
    options, limits = options or ReadOptions(), limits or TableLimits()
    data = _unpacked(path, limits)
    for magic, (name, reader) in _BINARY.items():
        if re.match(magic, data[:32] + data[-4:], re.DOTALL):
            read = resolve_name(f"stanchion.tables.formats.{reader}")
            with _reading(name):
                return _table(read(data, options, limits), limits)
    text = _decoded(data, options.encoding)
    del data
    is_json = re.match(r'(?:(?://|```).*\n)?\s*(?:\[\s*[\[{\]]|\{\s*["}])', text)
    with _reading("JSON" if is_json else "a table of text"):
        table = Table.of(read_json(text, options, limits)) if is_json else read_delimited(text, options, limits)
        return _table(table, limits)


def from_records(records: Sequence[Mapping[str, object]], limits: TableLimits | None = None) -> Table:
    limits = limits or TableLimits()
    with _reading("records"):
        columns = read_records(records, ReadOptions(), limits)
    # Records without keys are still rows, for a model that needs no column to predict.
    return _table(Table.of(columns), limits) if columns else Table(pl.DataFrame(height=len(records)))


def from_columns(columns: Mapping[str, Any]) -> Table:
    """From a list or array for each column."""
    typed: dict[str, pl.Series] = {}
    for name, cells in columns.items():
        if isinstance(cells, list | tuple) and not any(isinstance(cell, np.generic) for cell in cells[:1]):
            typed |= read_lists({name: cells}, ReadOptions())
        else:
            typed |= from_stored({name: pl.Series(values=cells)}, ReadOptions())
    return Table.of(typed)


@contextmanager
def _reading(format_: str) -> Iterator[None]:
    """The readers of other projects raise errors of many kinds for a damaged file."""
    try:
        yield
    except (StanchionError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise DataError(f"The data could not be read as {format_}: {reason}", code="unreadable_file") from error


def _unpacked(path: Path, limits: TableLimits) -> bytes:
    limits.check_unpacked(path.stat().st_size)
    data = path.read_bytes()
    for magic, open_ in _PACKED.items():
        if re.match(magic, data):
            unpacked = io.BytesIO()
            with _reading("a compressed file"), open_(io.BytesIO(data)) as file:
                while unpacked.write(file.read(2**22)):
                    limits.check_unpacked(unpacked.tell())
            return unpacked.getvalue()
    return data


def _decoded(data: bytes, encoding: str | None) -> str:
    """With Unix line ends, and accents joined to their letters."""
    encoding = encoding or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise DataError(f"The file is not a table in any format that we know. {_FORMATS}", code="unreadable_file")
    with _reading(f"text in {encoding} (give its encoding in the option `encoding`)"):
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def _table(table: Table, limits: TableLimits) -> Table:
    names = told_apart([unicodedata.normalize("NFC", name) for name in table.names])
    frame = pl.DataFrame(dict(zip(names, table.frame, strict=True)))
    limits.check_shape(*frame.shape)
    if not frame.height:
        raise DataError("The table has no rows of data.", code="no_rows")
    renamed = dict(zip(table.names, names, strict=True))
    return replace(table, frame=frame, contrasts={renamed[name]: own for name, own in table.contrasts.items()})
