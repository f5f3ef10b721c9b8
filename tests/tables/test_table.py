import numpy as np
import polars as pl
import pytest

from stanchion.errors import Conflict
from stanchion.schemas.tables import Skipped, SkippedRow
from stanchion.storage.tables import FORMAT, read_stored_table, write_stored_table
from stanchion.tables.read import from_columns
from stanchion.tables.table import ContrastColumn, Table
from stanchion.tables.value_labels import labelled

TABLE = from_columns(
    {
        "*": [0.1, None, 3],
        "id": [10**18, None, 10**18 + 1],
        "dose": pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "mid", "high"])),
        "^text$": ["01", None, "é"],
        "flag": [True, None, False],
        "time": ["2024-01-01 12:00:00", None, "2024-01-02 00:00:00"],
    }
).with_columns(Table.of({"wave": labelled(pl.Series([4.0, None, 2]), {2: "spring", 4: "autumn"})}))


def test_a_table_survives_its_parquet_file(tmp_path):
    skipped = Skipped(reason="note", count=1, rows=[SkippedRow(line=5, text="Source: us")])
    contrasts = {"dose": (ContrastColumn("1", (-1, 0, 1)),), "wave": "sum"}
    write_stored_table(tmp_path / "table", Table(TABLE.frame, contrasts, (skipped,)))
    again = read_stored_table(tmp_path / "table")
    assert [(c.info, c.cells(), c.declared, c.codes) for c in again.columns] == [
        (c.info, c.cells(), c.declared, c.codes) for c in TABLE.columns
    ]
    assert (again.contrasts, again.skipped) == (contrasts, (skipped,))


def test_a_later_format_is_refused(tmp_path):
    TABLE.frame.write_parquet(tmp_path / "table", metadata={"stanchion_table": str(FORMAT + 1)})
    with pytest.raises(Conflict, match="Upgrade"):
        read_stored_table(tmp_path / "table")


def test_taken_rows_keep_their_cells_and_gaps():
    for column, taken in zip(TABLE.columns, TABLE.take(np.array([2, 1, 2])).columns, strict=True):
        assert taken.cells() == [column.cells()[2], None, column.cells()[2]]
        assert taken.gaps.tolist() == [False, True, False]
        assert taken.categories[1].tolist() == [0, -1, 0]
