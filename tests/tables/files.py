"""Files made in memory, and a short way to read one."""

import io
from pathlib import Path
from tempfile import NamedTemporaryFile

import xlsxwriter

from stanchion.schemas.tables import ReadOptions
from stanchion.tables.read import read_table


def read(content, limits=None, **options):
    with NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        return read_table(Path(file.name), ReadOptions(**options), limits)


def cells(table):
    return {column.name: column.cells() for column in table.columns}


def skipped(table):
    return {row.line: own.reason for own in table.skipped for row in own.rows}


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()
