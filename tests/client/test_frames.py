from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from stanchion.client.frames import to_frame, to_polars


def test_a_pandas_frame_keeps_its_values_gaps_and_named_index():
    frame = pd.DataFrame(
        {
            "float": [1.5, np.nan],
            "count": pd.array([None, 2], dtype="Int64"),
            "flag": pd.array([True, None], dtype="boolean"),
            "text": ["01", None],
            "mixed": [1, "a"],
            "grade": pd.Categorical([None, 1], categories=[3, 1]),
            "day": pd.to_datetime(["2024-02-01", None]),
            7: [1, 2],
        },
        index=pd.Index(["a", "b"], name="id"),
    )
    converted = to_polars(frame)
    assert converted.rows() == [
        ("a", 1.5, None, True, "01", "1", None, datetime(2024, 2, 1), 1),
        ("b", None, 2, None, None, "a", "1", None, 2),
    ]
    assert converted["grade"].dtype == pl.Enum(["3", "1"])


def test_a_column_that_starts_with_many_gaps_keeps_its_numbers():
    rows = [{"se": None}] * 200 + [{"se": 0.5}]
    assert to_frame(rows, "polars")["se"][-1] == to_frame(rows, "pandas")["se"].iloc[-1] == 0.5


@pytest.mark.parametrize(
    "table",
    [
        lambda cells: pd.DataFrame({"a": pd.Series(cells, dtype=object)}),
        lambda cells: {"a": cells},
        lambda cells: {"a": np.array(cells, dtype=object)},
        lambda cells: [{"a": cell} for cell in cells],
    ],
    ids=["pandas", "lists", "arrays", "records"],
)
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([np.int64(1), 2.5], [1, 2.5]),
        ([np.int8(1), 300], [1, 300]),
        ([np.int64(1), "x"], ["1", "x"]),
        (["a", np.nan], ["a", None]),
    ],
)
def test_no_cell_is_changed_by_its_neighbours(table, cells, expected):
    assert to_polars(table(cells))["a"].to_list() == expected


def test_a_categorical_in_a_dict_keeps_its_order():
    column = pd.Series(pd.Categorical(["a", "z"], categories=["z", "a"]))
    assert to_polars({"g": column})["g"].dtype == pl.Enum(["z", "a"])


def test_an_index_may_repeat_a_column():
    frame = pd.DataFrame({"g": ["a", "b"], "x": [1, 2]}).set_index("g").set_index("x", append=True, drop=False)
    assert to_polars(frame).rows() == [("a", 1), ("b", 2)]
