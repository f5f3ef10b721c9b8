"""A user's table, with a type for each column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices, Mask
from stanchion.errors import DataError
from stanchion.schemas.model import Contrasts
from stanchion.schemas.tables import ColumnInfo, ColumnType, Skipped
from stanchion.wording import quote, suggest

_EPOCH_UNITS_A_DAY = 86_400_000_000


def label_of(value: object) -> str:
    """The text that stands for a cell when it names a category: 1.0 is `1`, and true is `TRUE`, as in R."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    return str(value)


@dataclass(frozen=True)
class ContrastColumn:
    name: str
    values: tuple[float, ...]  # one for each level


# What a file may set on a factor: a kind of contrasts, or a matrix of them.
type DeclaredContrasts = Contrasts | tuple[ContrastColumn, ...]


@dataclass(frozen=True, eq=False)
class Column:
    """A gap is a null in `series`, whose dtype is one of these.

    Float64   numbers
    Struct    numbers whose spelling matters if they name categories (`01`, `1`): fields `number` and `label`;
              or, if `label` is an Enum, text with the codes that its file gave it
    String    text
    Enum      text whose file declared an order of levels
    Boolean, Date, Datetime (microseconds, no zone)
    """

    name: str
    series: pl.Series  # without the name, since Polars reads one such as `*` or `^a$` as a pattern

    @cached_property
    def type(self) -> ColumnType:
        dtype = self.series.dtype
        if dtype == pl.Float64 or (dtype == pl.Struct and self.declared is None):
            return "number"
        return "boolean" if dtype == pl.Boolean else "date" if dtype.is_temporal() else "text"

    @property
    def missing(self) -> int:
        return self.series.null_count()

    @property
    def info(self) -> ColumnInfo:
        return ColumnInfo(name=self.name, type=self.type, missing=self.missing)

    @property
    def is_plain_number(self) -> bool:
        """Whether it holds numbers whose spelling was not kept."""
        return self.series.dtype == pl.Float64

    @property
    def gaps(self) -> Mask:
        return self.series.is_null().to_numpy()

    @property
    def declared(self) -> tuple[str, ...] | None:
        """The levels that the file declared, in order, whether or not they have rows."""
        dtype = self._labels.dtype
        return tuple(dtype.categories) if isinstance(dtype, pl.Enum) else None

    @property
    def codes(self) -> tuple[tuple[str, float], ...]:
        """Each label that has rows with the number that the file gave it, rising; or none."""
        if self.series.dtype != pl.Struct or self.declared is None:
            return ()
        return tuple(self.series.drop_nulls().struct.unnest().unique().sort("number").select("label", "number").rows())

    @cached_property
    def numbers(self) -> Array:
        """True is 1 and a date is its days since 1970. A gap is NaN, and so is text that spells no number
        and has no code."""
        series = self.series
        if series.dtype == pl.Struct:
            series = series.struct.field("number")
        elif self.type == "date":
            series = series.cast(pl.Datetime("us")).to_physical() / _EPOCH_UNITS_A_DAY
        elif self.type == "text":
            series = series.cast(pl.String)
        return series.cast(pl.Float64, strict=False).to_numpy()

    @cached_property
    def categories(self) -> tuple[tuple[str, ...], Indices]:
        """The distinct labels, in no set order, and the position of each row's label among them; -1 for a gap."""
        series = self._labels
        if self.type == "text" or series.dtype == pl.String:
            series = series.cast(pl.String)
            distinct = series.drop_nulls().unique()
            codes = series.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        else:
            distinct = series.drop_nulls().unique().sort()
            codes = np.searchsorted(Column(self.name, distinct).numbers, self.numbers)
            codes[codes == len(distinct)] = -1
        return tuple(map(label_of, distinct.to_list())), codes

    def cells(self) -> list[str | float | int | bool | None]:
        """As JSON holds them."""
        if self.type == "boolean":
            return self.series.to_list()
        if self.is_plain_number:
            finite = [value if np.isfinite(value) else None for value in self.numbers.tolist()]
            return [int(x) if x is not None and x.is_integer() and abs(x) < 2**53 else x for x in finite]
        labels, codes = self.categories
        return [labels[code] if code >= 0 else None for code in codes.tolist()]

    @property
    def _labels(self) -> pl.Series:
        return self.series.struct.field("label") if self.series.dtype == pl.Struct else self.series


@dataclass(frozen=True, eq=False)
class Table:
    frame: pl.DataFrame
    # These two tell of the file that was read. A table that is made from this one has neither.
    contrasts: dict[str, DeclaredContrasts] = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()

    @staticmethod
    def of(columns: Mapping[str, pl.Series]) -> "Table":
        return Table(pl.DataFrame(columns))

    @property
    def rows(self) -> int:
        return self.frame.height

    @property
    def names(self) -> list[str]:
        return self.frame.columns

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self._by_name.values())

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self:
            raise DataError(
                f"The data have no column {quote(name)}. {suggest(name, self.names, 'columns')}",
                code="unknown_column",
                column=name,
            )
        return self._by_name[name]

    def take(self, indices: Indices) -> "Table":
        return Table(self.frame[indices])

    def select(self, names: Iterable[str]) -> "Table":
        return Table(pl.DataFrame({name: self[name].series for name in names} or None, height=self.rows))

    def with_columns(self, other: "Table") -> "Table":
        """With the other's columns added, or put in place of those of the same name."""
        return Table(pl.DataFrame({column.name: column.series for column in (*self.columns, *other.columns)}))

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {series.name: Column(series.name, series.alias("")) for series in self.frame.get_columns()}
