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
from stanchion.tables.formats import spaced
from stanchion.tables.layout.grid import LITERAL, Grid, Line, from_grid
from stanchion.tables.layout.header import SAMPLE_ROWS, find_header
from stanchion.tables.layout.words import NOTE, is_value
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import Table
from stanchion.wording import quote

_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_QUOTED_NAMES = re.compile(rf"{_QUOTED}(?: {_QUOTED})+\n")  # as R's write.table has them
_NAMED_MARKS = {"tab": "\t", "space": " "}


def read_delimited(text: str, options: ReadOptions, limits: TableLimits) -> Table:
    spaced.refuse_excerpt(text)
    declared = re.match(r'"?sep=([\t -~])"?\n', text)  # Excel's way to say it
    first_line = options.header_row or (2 if declared else 1)
    above = text.split("\n", first_line - 1)[: first_line - 1] if options.header_row else []
    titles: list[Line] = [(n, [own]) for n, own in enumerate(above, 1)]
    text = _after_lines(text, first_line - 1)
    delimiter = (
        _NAMED_MARKS.get(options.delimiter or "", options.delimiter) or (declared and declared[1]) or _guess(text)
    )
    if delimiter == " ":
        text, delimiter = _without_spacing(text, first_line, bool(options.header_row), limits)
    elif any(f'{edge} "' in text or f'" {edge}' in text for edge in (delimiter, "\n")):
        text = re.sub(rf"(?<! ) *+({_QUOTED}) *", r"\1", text)
    sample = _sample(text, delimiter)
    position = 0 if options.header_row and sample else find_header([row for _, row in sample])
    (line, header), below = sample[position], [row for _, row in sample[position + 1 :] if any(row)]
    starts = [0, *(end for end, _ in sample)]
    titles += [(first_line + starts[n], sample[n][1]) for n in range(position)]
    body = _after_lines(text, line)
    # R's write.table leaves the header one short, for the row names; it quotes those unless told not to.
    below = [row for row in below if not _is_note(row)]
    has_room = below and all(len(row) == len(header) + 1 for row in below) and any(row[-1].strip() for row in below)
    if has_room and (delimiter != "," or body.startswith('"')):
        header = ["", *header]
    body = _with_whole_notes(body, delimiter, len(header))
    width = max(len(header) + 1, *map(len, below), 0)  # with room for a stray delimiter at the end of a line
    breaks = body.count("\n")
    limits.check_shape(breaks, width - 1)
    try:
        # Our own first line sets the width, and keeps Polars from taking some text for a compressed file.
        names = delimiter.join(f"c{k}" for k in range(width))
        source = f"{names}\n{_with_literal_na(body, delimiter)}".encode()
        cells = pl.read_csv(source, separator=delimiter, infer_schema=False)
    except pl.exceptions.ComputeError:
        raise _malformed(body, delimiter, len(header), first_line + line) from None
    if any((extra.str.strip_chars() != "").any() for extra in cells.get_columns()[len(header) :]):
        raise _malformed(body, delimiter, len(header), first_line + line)
    lines = pl.int_range(cells.height, dtype=pl.UInt32, eager=True) + first_line + line
    if breaks + (not body.endswith("\n")) > cells.height:  # some cells run over several lines
        within = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        lines += within.cum_sum() - within
    return from_grid(Grid(titles, header, cells, lines), options, None if delimiter == ";" else ".")


def _without_spacing(text: str, first_line: int, starts_with_names: bool, limits: TableLimits) -> tuple[str, str]:
    """R's own files need no more than their quotes doubled, which it writes with a backslash."""
    text = text.replace('\\"', '""')
    if _QUOTED_NAMES.match(text):
        names, *widths = [len(row) for _, row in _sample(text, " ") if row] or [0]
        if set(widths) in ({names}, {names + 1}):
            return text, " "
    limits.check_shape(text.count("\n") - SAMPLE_ROWS, 1)
    return spaced.delimited(text, first_line, starts_with_names)


def _is_note(row: list[str]) -> bool:
    """A sentence, which may have delimiters in it."""
    return bool(row) and " " in row[0] and bool(NOTE.fullmatch(row[0])) and not any(map(is_value, row[1:]))


def _with_whole_notes(body: str, delimiter: str, width: int) -> str:
    """A footnote with too many delimiters in it for a row is put in quotes."""
    last = body[-10_000:].split("\n")[1:][-30:]
    whole = [
        f'"{line}"' if line.count(delimiter) >= width and '"' not in line and _is_note(line.split(delimiter)) else line
        for line in last
    ]
    return body if whole == last else body.removesuffix("\n".join(last)) + "\n".join(whole)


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
    if _QUOTED_NAMES.match(text):
        return " "

    def alike(mark: str) -> list[list[str]]:
        rows = [row for _, row in _sample(text, mark) if len(row) > 1]
        width = next((width for width, _ in Counter(map(len, rows)).most_common(1)), 0)
        return [row for row in rows if len(row) == width]

    split = {mark: alike(mark) for mark in "\t;,|"}
    mark = max(split, key=lambda mark: len(split[mark]))
    rows, by_spaces = split[mark], spaced.agreement_on_spaces(text)
    # Spaces stand in many a cell, so they must do better than a mark that splits only data, or only a few remarks.
    splits_names = bool(rows) and not any(is_value(word) for cell in rows[0] for word in cell.split()[-1:])
    if by_spaces > len(rows) * (2 if splits_names else 1):
        return " "
    return mark if rows else ","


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
