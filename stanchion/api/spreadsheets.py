"""CSV in which users' text stays text when a spreadsheet opens it."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl
import polars.selectors as cs
from pydantic_core import to_json

_FORMULA = r"^(\s*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|[\t\r\n])"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_TEXT = cs.string(include_categorical=True) | cs.enum()


def for_spreadsheet(frame: pl.DataFrame, blocks: Callable[[pl.DataFrame], Iterable[pl.DataFrame]]) -> Iterator[str]:
    """Text that would run as a formula gets a leading apostrophe, a list is JSON, and NaN is an empty cell."""
    if not frame.width:
        return
    yield pl.DataFrame([[name] for name in _guarded(pl.Series(frame.columns))]).write_csv(include_header=False)
    cells = pl.DataFrame([_cells(series.alias(str(n))) for n, series in enumerate(frame.get_columns())])
    lists = [name for name, dtype in cells.schema.items() if dtype.is_nested()]
    for block in blocks(cells):
        yield block.with_columns(_as_json(block[name]) for name in lists).write_csv(include_header=False)


def is_ascii(frame: pl.DataFrame) -> bool:
    texts = (series.cast(pl.String) for series in frame.select(_TEXT).get_columns())
    return "".join(frame.columns).isascii() and not any(text.str.contains(r"[^\x00-\x7f]").any() for text in texts)


def _cells(series: pl.Series) -> pl.Series:
    if series.dtype.is_float():
        return series if series.is_finite().all() else series.set(~series.is_finite(), None)
    is_text = series.dtype in (pl.String, pl.Categorical, pl.Enum)
    return _guarded(series.cast(pl.String)) if is_text else series


def _as_json(series: pl.Series) -> pl.Series:
    return pl.Series(series.name, [to_json(cell, inf_nan_mode="null").decode() for cell in series.to_list()])


def _guarded(text: pl.Series) -> pl.Series:
    is_formula = (text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).fill_null(False)
    return ("'" + text).zip_with(is_formula, text).alias(text.name)
