"""Codes that carry labels, as SPSS, Stata and R's haven keep them."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import polars as pl

from stanchion.tables.spellings import NUMBER


def labelled(series: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """A factor in the order of its codes, if every value has a label. A scale with labelled ends stays numbers."""
    values = series.drop_nulls().unique().sort().to_list() if labels and not series.dtype.is_nested() else []
    if not values or not labels.keys() >= set(values):
        return series
    labels = {code: unicodedata.normalize("NFC", label) for code, label in labels.items()}
    # Labels beyond the values are mostly of codes for a gap, such as 99; one between them is a level without rows.
    codes = (code for code in labels if isinstance(code, str) == isinstance(values[0], str))
    levels = list(dict.fromkeys(labels[code] for code in sorted(c for c in codes if values[0] <= c <= values[-1])))
    factor = series.replace_strict(values, [labels[value] for value in values], return_dtype=pl.Enum(levels))
    if series.dtype != pl.Float64 or all(re.fullmatch(NUMBER, level) for level in levels):
        return factor  # labels that are numbers, such as doses, mean more than their codes do
    return pl.select(pl.when(series.is_not_null()).then(pl.struct(number=series, label=factor))).to_series()
