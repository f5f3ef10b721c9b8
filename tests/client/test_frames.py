from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl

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
