"""Text whose columns are parted by spaces: by one, by any number, or by as many as align them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from stanchion.errors import DataError
from stanchion.tables.layout.header import SAMPLE_ROWS
from stanchion.tables.layout.words import NOTE, is_number, is_type, is_unit, is_value
from stanchion.tables.spellings import NUMBER, NUMBER_GAPS
from stanchion.wording import count, quote

_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_CELL = rf"{_QUOTED}|[^ \t]+"
_LONGEST_ALIGNED = 20_000  # characters in a line
_LEFT_OUT = re.compile(
    r"^# (?:\S{1,3} )?(?:with )?[0-9,]+ more (?:row|variable).*"  # by a tibble
    r"|^ ?\[ reached .*omitted [0-9]+ rows? \]"  # by R
    r"|^\.{2,3}(?: +\.{2,3})+ *$|^ .* \.\.\. .*\n(?=0 .* \.\.\. )",  # rows and columns, by pandas
    re.MULTILINE,
)


def refuse_excerpt(text: str) -> None:
    """A table that was printed in part says so, and the rest of it cannot be had."""
    ends = text if len(text) < 20_000 else f"{text[:10_000]}\n{text[-10_000:]}"
    if found := _LEFT_OUT.search(ends):
        raise DataError(
            f"The file is a printout of part of a table ({quote(found[0].strip())}). Save the table itself, as with "
            "`write.csv` in R or `to_csv` in pandas.",
            code="unreadable_file",
        )


def agreement_on_spaces(text: str) -> int:
    """How many of the first lines spaces part alike; or 0, if the lines are more likely the cells of one column."""
    rows = [re.findall(_CELL, line) for line in text[:1_000_000].split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]]
    width = _usual_width(rows)
    if width < 2 or len(rows[header := _find_names(rows, width)]) < 2:
        return 0
    below = [row for row in rows[header + 1 :] if row]
    alike = [tuple(row) for row in below if len(row) == width]
    columns = list(zip(*alike, strict=True))
    if not alike or (width == 2 and len(set(columns[1])) == 1 and is_unit(alike[0][1])):
        return 0
    has_numbers = any(2 * sum(is_number(cell) for cell in own) > len(own) for own in columns)
    # Factors cross, and the words of labels such as `New York` do not.
    crosses = len(set(alike)) > max(len(set(own)) for own in columns) and len(alike) >= 2 * len(set(columns[0]))
    is_table = has_numbers or (
        alike == list(map(tuple, below)) and len(rows[header]) == width and (width > 2 or crosses)
    )
    return (1 + len(alike)) * is_table


def delimited(text: str, first_line: int, starts_with_names: bool) -> tuple[str, str]:
    """The same lines with one mark between their cells, and that mark. A title or a note becomes a single cell."""
    lines = pl.Series(text.split("\n"))
    if "<NA>" in text:  # as R prints a gap among labels
        lines = pl.Series(re.sub(r"(?<!\S)<NA>(?!\S)", " NA ", text).split("\n"))
    cells = lines.str.extract_all(_CELL)
    sample = cells.head(SAMPLE_ROWS).to_list()
    width = _usual_width(sample)
    header = 0 if starts_with_names else _find_names(sample, width)
    if sample[header][:1] == ["#"] and len(sample[header]) == width + 1:  # as NumPy's savetxt writes the names
        return delimited("\n".join(lines.scatter(header, lines[header].replace("#", " ", 1))), first_line, False)
    end = len(lines)
    while end > header + 1 and _is_note(cells[end - 1].to_list(), width, not lines[end - 2].strip()):
        end -= 1
    table = cells[header:end].list.join("\t")
    counts = cells[header:end].list.len().to_numpy()
    if (uneven := np.flatnonzero((counts > 0) & (counts != width)).tolist()) and len(table) > 1:
        if (aligned := _by_position(lines[header:end])) is not None:
            table = aligned
        elif _has_empty_cells(lines[header:end]):
            return text, " "
        elif uneven == [0, 1] and counts[0] == counts[1] == width - 1 and all(map(is_type, cells[header + 1])):
            table = pl.concat(["\t" + table[:2], table[2:]])  # a tibble has neither name nor type for its row numbers
        elif wrong := [header + n for n in uneven if n or counts[0] != width - 1]:  # R has no name for its row names
            raise _uneven(first_line + wrong[0], lines[wrong[0]], len(cells[wrong[0]]), width)
    return pl.concat([_whole(lines[:header]), table, _whole(lines[end:])]).str.join("\n").item(), "\t"


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = Counter(len(row) for row in rows if row and not NOTE.fullmatch(" ".join(row)))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _count_values(row: Sequence[str]) -> int:
    return sum(is_value(cell.strip('"')) or cell.lower() in NUMBER_GAPS for cell in row)


def _find_names(rows: Sequence[Sequence[str]], width: int) -> int:
    """The first line of the table: the one above its data, or the highest of the full lines above that."""
    filled = [n for n, row in enumerate(rows) if row]
    regular = [n for n in filled if len(rows[n]) == width]
    if not regular:
        return 0
    usual = max(1, int(np.median([_count_values(rows[n]) for n in regular])))

    def is_data(n: int) -> bool:
        """A title may have a number in it too, but seldom where the data have theirs."""
        row = rows[n]
        is_title = len(row) != width and not _count_values(row[-1:]) + _count_values(row[:1])
        return 2 * _count_values(row) > usual and not is_title and not row[0].startswith("#")

    first = next((k for k in range(1, len(filled)) if is_data(filled[k])), None)
    if first is None:
        return regular[0]
    header = filled[first - 1]
    while header and rows[header - 1]:
        row, above = rows[header], rows[header - 1]
        is_full = len(above) == width and (above[0] != "#" or len(row) == width)
        if not is_full and not all(is_unit(cell) or is_type(cell) for cell in row):
            break
        header -= 1
    return header


def _is_note(cells: Sequence[str], width: int, is_apart: bool) -> bool:
    """A last line that is only a little too long or short may be a case, which must be refused and not skipped."""
    is_marked, ends_in_words = bool(NOTE.fullmatch(" ".join(cells))), not _count_values(cells[-1:])
    if len(cells) == width:
        return is_marked and ends_in_words
    is_prose = len(cells) > width + 2 and ends_in_words and not _count_values(cells[:1])
    return is_marked or not cells or is_prose or (is_apart and not _count_values(cells))


def _by_position(lines: pl.Series) -> pl.Series | None:
    """Aligned columns are cut where every line has a space, so their cells may be empty or hold spaces."""
    sample = [line for line in lines.head(1000) if line.strip()]
    if not any("  " in line.strip() for line in sample) or lines.str.contains('["\t]').any():
        return None
    cuts = _cuts(sample) if max(map(len, sample)) <= _LONGEST_ALIGNED else []
    if not cuts or any(lines.str.slice(cut, 1).str.contains("[^ ]").any() for cut in cuts):
        return None
    ends = zip([0, *cuts], [*cuts, None], strict=True)
    columns = [lines.str.slice(start, end and end - start).str.strip_chars() for start, end in ends]
    if any(own.str.contains(rf"  |^{NUMBER} {NUMBER}$").any() for own in columns):  # columns that are out of line
        return None
    return pl.select(pl.concat_str([pl.lit(own) for own in columns], separator="\t")).to_series()


def _cuts(lines: Sequence[str]) -> list[int]:
    """The places before each column but the first; or none, if the words of the names cannot be dealt out."""
    inked = np.zeros((len(lines), max(map(len, lines))), dtype=bool)
    for row, line in zip(inked, lines, strict=True):
        row[: len(line)] = np.array(list(line)) != " "
    spans = np.flatnonzero(np.diff(inked.any(axis=0), prepend=False, append=False)).reshape(-1, 2).tolist()
    named = [(start, end) for start, end in spans[1:] if inked[0, start:end].any()]
    filled = [(start, end) for start, end in named if inked[1:, start:end].any()]
    flush_left = all(inked[1:, start].any() for start, _ in filled)
    flush_right = all(inked[1:, end - 1].any() for _, end in filled)
    cuts: list[int] = []
    joined = False
    for start, end in named:
        before, after = inked[0, max(start - 2, 0)], inked[0, end + 1 : end + 2].any()
        if (start, end) in filled or not (before or after):
            cuts, joined = cuts + [start - 1] * (not joined), False
        elif before and after and flush_left == flush_right:
            return []
        elif after and (not before or flush_right):  # with nothing under it, this word begins the next name
            cuts, joined = cuts + [start - 1] * (not joined), True
    return cuts


def _has_empty_cells(lines: pl.Series) -> bool:
    """Whether one space parts all cells, so that two have a gap between them."""
    bare = lines.filter(lines != "").str.replace_all(_QUOTED, "x")
    spaces = bare.str.count_matches(" ")
    return (
        "  " not in bare[0]
        and spaces[1:].n_unique() == 1
        and spaces[1] - spaces[0] in (0, 1)
        and bare.str.contains("  |^ | $").any()
    )


def _whole(lines: pl.Series) -> pl.Series:
    return '"' + lines.str.strip_chars().str.replace_all('"', '""', literal=True) + '"'


def _uneven(line: int, text: str, cells: int, width: int) -> DataError:
    return DataError(
        f"Line {line:,} ({quote(text.strip())}) has {count(cells, 'cell')} between its spaces, and most lines have "
        f"{width}. Write `NA` for a gap, and put quotes around a cell with a space in it. If spaces do not part the "
        "columns or the header is on another line, give the option `delimiter` or `header_row`.",
        code="unreadable_file",
        line=line,
    )
