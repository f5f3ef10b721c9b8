"""CSV and its kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import polars as pl

from stanchion.errors import DataError
from stanchion.schemas.tables import ReadOptions
from stanchion.tables.layout import LITERAL, SAMPLE_ROWS, find_header, from_grid
from stanchion.tables.limits import TableLimits
from stanchion.wording import quote

_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'


def read_delimited(text: str, options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    declared = re.match(r'"?sep=([\t -~])"?\n', text)  # Excel's way to say it
    first_line = options.header_row or (2 if declared else 1)
    text = _after_lines(text, first_line - 1)
    delimiter = (
        {"tab": "\t"}.get(options.delimiter or "", options.delimiter) or (declared and declared[1]) or _guess(text)
    )
    if delimiter != " " and any(f'{edge} "' in text or f'" {edge}' in text for edge in (delimiter, "\n")):
        text = re.sub(rf"(?<! ) *+({_QUOTED}) *", r"\1", text)
    sample = _sample(text, delimiter)
    position = 0 if options.header_row and sample else find_header([row for _, row in sample])
    (line, header), below = sample[position], [row for _, row in sample[position + 1 :] if any(row)]
    body = _after_lines(text, line)
    # R's write.table leaves the header one short, for the row names; it quotes those unless told not to.
    has_room = below and all(len(row) == len(header) + 1 for row in below) and any(row[-1].strip() for row in below)
    if has_room and (delimiter != "," or body.startswith('"')):
        header = ["", *header]
    width = max(len(header) + 1, *map(len, below), 0)  # with room for a stray delimiter at the end of a line
    limits.check_shape(body.count("\n"), width - 1)
    try:
        # Our own first line sets the width, and keeps Polars from taking some text for a compressed file.
        names = delimiter.join(f"c{k}" for k in range(width))
        source = f"{names}\n{_with_literal_na(body, delimiter)}".encode()
        grid = pl.read_csv(source, separator=delimiter, infer_schema=False)
    except pl.exceptions.ComputeError:
        raise _malformed(body, delimiter, len(header), first_line + line) from None
    if any((extra.str.strip_chars() != "").any() for extra in grid.get_columns()[len(header) :]):
        raise _malformed(body, delimiter, len(header), first_line + line)
    return from_grid(header, grid, options, None if delimiter == ";" else ".")


def _after_lines(text: str, lines: int) -> str:
    return "".join(text.split("\n", lines)[lines:])


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of lines read by its end."""
    reader = csv.reader((line[0] for line in re.finditer(r".*\n|.+", text)), delimiter=delimiter, strict=strict)
    return ((reader.line_num, row) for row in reader)


def _sample(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The first rows; fewer of very long ones, and none past a cell too long to be anything but a wrong guess."""
    sample, cells = [], 0
    with suppress(csv.Error):
        for line, row in islice(_rows(text, delimiter), SAMPLE_ROWS):
            sample.append((line, row))
            if (cells := cells + len(row)) > 100_000:
                break
    return sample


def _guess(text: str) -> str:
    """The mark that splits most rows into the same number of cells. Commas lose a tie, as they may be decimal."""
    if re.match(rf"{_QUOTED}(?: {_QUOTED})+\n", text):
        return " "

    def agreement(mark: str) -> int:
        return max(Counter(len(row) for _, row in _sample(text, mark) if len(row) > 1).values(), default=0)

    scores = {mark: agreement(mark) for mark in "\t;,|"}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _with_literal_na(body: str, delimiter: str) -> str:
    """R quotes the label "NA" and leaves a gap bare. A file that quotes every cell does not tell them apart."""
    if '"NA"' not in body or not re.sub(rf"{_QUOTED}|\s", "", body[: body.rfind("\n", 0, 100_000)]).strip(delimiter):
        return body
    edge = rf"[^\n{re.escape(delimiter)}]"
    return re.sub(rf'"NA"(?<!{edge}"NA")(?!{edge})', f"NA{LITERAL}", body)


def _malformed(body: str, delimiter: str, width: int, first_line: int) -> DataError:
    quoting = "A cell with a quote or a delimiter in it must be in quotes, with its own quotes doubled."
    start, odd = 0, None
    problem = None
    try:
        for line, row in _rows(body, delimiter, strict=True):
            if "".join(row[width:]).strip():
                problem = (
                    f"has {len(row)} cells, and the header has {width}. {quoting} If {quote(delimiter)} is not the "
                    "delimiter or the header is on another line, give the option `delimiter` or `header_row`."
                )
                break
            if odd is None and any(cell.count('"') % 2 for cell in row):
                odd = start
            start = line
        else:
            start = odd or 0
    except csv.Error:
        pass
    problem = problem or f"has a quote that is out of place or never closed. {quoting}"
    return DataError(f"Line {first_line + start:,} {problem}", code="unreadable_file", line=first_line + start)
