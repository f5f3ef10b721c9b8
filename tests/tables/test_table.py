import io

import numpy as np
import polars as pl

from stanchion.tables.read import from_columns
from stanchion.tables.table import Table

TABLE = from_columns(
    {
        "*": [0.1, None, 3],
        "id": [10**18, None, 10**18 + 1],
        "dose": pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "mid", "high"])),
        "^text$": ["01", None, "é"],
        "flag": [True, None, False],
        "time": ["2024-01-01 12:00:00", None, "2024-01-02 00:00:00"],
    }
)


def test_a_table_survives_its_parquet_file():
    TABLE.write_parquet(file := io.BytesIO())
    again = Table.read_parquet(file.getvalue())
    assert [(c.info, c.cells(), c.declared) for c in again.columns] == [
        (c.info, c.cells(), c.declared) for c in TABLE.columns
    ]


def test_taken_rows_keep_their_cells_and_gaps():
    for column, taken in zip(TABLE.columns, TABLE.take(np.array([2, 1, 2])).columns, strict=True):
        assert taken.cells() == [column.cells()[2], None, column.cells()[2]]
        assert taken.gaps.tolist() == [False, True, False]
        assert taken.categories[1].tolist() == [0, -1, 0]
