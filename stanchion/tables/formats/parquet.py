"""Parquet, as users write it."""

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored
from stanchion.tables.limits import TableLimits


def read_parquet(data: bytes, options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    file = pq.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    groups = [metadata.row_group(k) for k in range(metadata.num_row_groups)]
    limits.check_shape(max(metadata.num_rows, sum(group.num_rows for group in groups)), metadata.num_columns)
    limits.check_unpacked(sum(group.total_byte_size for group in groups))
    columns = pl.read_parquet(data).to_dict()
    if {b"pandas", b"r"} & set(schema.metadata or ()):  # their categories have an order, which Polars does not keep
        for name in (name for name, series in columns.items() if series.dtype == pl.Categorical):
            chunks = file.read([name]).column(0).unify_dictionaries().chunks
            levels = chunks[0].dictionary.to_pylist() if chunks else []
            columns[name] = columns[name].alias("").cast(pl.String).cast(pl.Enum(levels))
    columns.pop("__index_level_0__", None)  # pandas's row numbers
    return from_stored(columns, options)
