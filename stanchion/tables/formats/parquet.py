"""Parquet, as users write it."""

import json

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import Table, label_of


def read_parquet(data: bytes, options: ReadOptions, limits: TableLimits) -> Table:
    file = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
    metadata, schema = file.metadata, file.schema_arrow
    groups = [metadata.row_group(k) for k in range(metadata.num_row_groups)]
    limits.check_shape(max(metadata.num_rows, sum(group.num_rows for group in groups)), metadata.num_columns)
    limits.check_unpacked(sum(group.total_byte_size for group in groups))
    columns = {name: _without_extension(series.alias("")) for name, series in pl.read_parquet(data).to_dict().items()}
    columns.pop("__index_level_0__", None)  # pandas's row numbers
    # Polars counts the timestamps of Spark and Hive in nanoseconds, which reach only from 1677 to 2262.
    for name in columns.keys() & {leaf.path for leaf in file.schema if leaf.physical_type == "INT96"}:
        columns[name] = pl.Series(file.read([name]).column(0))
    if {b"pandas", b"r"} & set(schema.metadata or ()):  # their categories have an order, which Polars does not keep
        for name in (name for name, series in columns.items() if series.dtype == pl.Categorical):
            chunks = file.read([name]).column(0).unify_dictionaries().chunks
            levels = chunks[0].dictionary.to_pylist() if chunks else []
            columns[name] = columns[name].cast(pl.String).cast(pl.Enum(levels))
    for described in (schema.pandas_metadata or {}).get("columns", ()):
        name = described.get("field_name")
        if described["pandas_type"] == "categorical" and name in columns and columns[name].dtype.is_numeric():
            columns[name] = _categories(columns[name], options)
    return Table.of(from_stored(columns, options))


def _without_extension(series: pl.Series) -> pl.Series:
    """A period of pandas is the date on which it starts. Any other extension is what it is stored as."""
    if not isinstance(dtype := series.dtype, pl.Extension):
        return series
    stored = series.ext.storage()
    if dtype.ext_name() != "pandas.period":
        return stored
    import pandas  # slow to import, and few files need it

    frequency = json.loads(dtype.ext_metadata() or "{}")["freq"]
    periods = pandas.PeriodIndex.from_ordinals(stored.fill_null(pandas.NaT.value).to_numpy(), freq=frequency)
    return pl.Series(periods.to_timestamp().to_numpy().astype("datetime64[us]"))


def _categories(numbers: pl.Series, options: ReadOptions) -> pl.Series:
    """Parquet keeps no order for categories that are numbers, so they rise."""
    values = numbers.drop_nulls().unique().sort()
    labels = [None if label in options.missing else label for label in map(label_of, values.to_list())]
    return numbers.replace_strict(values, labels, default=None, return_dtype=pl.Enum(list(filter(None, labels))))
