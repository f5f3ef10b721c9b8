"""Excel's xlsx and xls."""

import io
import re
import unicodedata
import zipfile
from datetime import time, timedelta

import polars as pl
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from stanchion.errors import DataError
from stanchion.schemas.tables import ReadOptions
from stanchion.tables.layout.grid import Grid, from_grid
from stanchion.tables.layout.header import SAMPLE_ROWS, find_header
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import Table, label_of
from stanchion.wording import listing, quote, suggest

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)([0-9]+)["'][^<>/]*>""")
_EITHER_WAY = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def read_xlsx(data: bytes, options: ReadOptions, limits: TableLimits) -> Table:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError("This zip file is no xlsx workbook. Send the table itself.", code="unreadable_file")
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            _check_extent(archive.read(member), limits)
    return read_workbook(data, options, limits)


def _check_extent(xml: bytes, limits: TableLimits) -> None:
    """Calamine fills the rectangle around all cells, so one stray cell in a far corner would take gigabytes."""
    letters, rows = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    columns = (sum((letter - 64) * 26**k for k, letter in enumerate(own[:8].upper()[::-1])) for own in letters)
    limits.check_shape(rows - 1, max(columns, default=0))


def read_workbook(data: bytes, options: ReadOptions, limits: TableLimits) -> Table:
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        sheet = book.get_sheet_by_name(_sheet_name(book, options.sheet), load_merged_cells=True)
        limits.check_shape(sheet.height - 1, sheet.width)
        rows = [[_text(cell, options.decimal or ".") for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        merged = sheet.merged_cell_ranges
    header = options.header_row - 1 if options.header_row else find_header(rows[:SAMPLE_ROWS])
    if header >= len(rows):
        raise DataError(f"The sheet has no row {options.header_row}.", code="unreadable_file")
    for (top, column), (bottom, _) in merged:  # a label that is merged down several rows is that of each
        if header < top < len(rows) and column < len(rows[top]) and (label := rows[top][column]):
            for row in range(top + 1, min(bottom + 1, len(rows))):
                rows[row][column] = label
    names = {f"c{k}": pl.String for k in range(len(rows[header]))}
    below = pl.DataFrame(rows[header + 1 :], names, orient="row")
    lines = pl.int_range(header + 2, len(rows) + 1, eager=True)
    return from_grid(Grid(list(enumerate(rows[:header], 1)), rows[header], below, lines), options, None)


def _sheet_name(book: CalamineWorkbook, asked: str | None) -> str:
    """The only visible sheet that holds a table. Notes, in a single column or row, are none."""
    if asked is not None:
        if asked not in book.sheet_names:
            hint = suggest(asked, book.sheet_names, "sheets")
            raise DataError(f"The workbook has no sheet {quote(asked)}. {hint}", code="unreadable_file", option="sheet")
        return asked
    visible = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == visible] or book.sheet_names
    if len(names) > 1:
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sizes = {sheet.name: min(sheet.height, sheet.width, 2) for sheet in sheets}
        names = [name for name, size in sizes.items() if size == max(sizes.values())]
    if len(names) > 1:
        detail = f"The workbook has tables on the sheets {listing(names)}. Name one in the option `sheet`."
        raise DataError(detail, code="ambiguous_file", option="sheet")
    return names[0]


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell)
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second, microseconds=cell.microsecond)
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return label_of(cell)
    text = label_of(cell)
    # A true number must not be taken for one with a mark between thousands.
    return (f"{text}0" if _EITHER_WAY.fullmatch(text) else text).replace(".", decimal)
