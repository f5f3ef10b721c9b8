"""What SPSS, Stata, SAS, R, Parquet and Excel store besides plain numbers and text."""

import io
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from stanchion.client.frames import to_parquet
from stanchion.tables.read import read_table
from stanchion.tables.table import ContrastColumn
from tests.tables.files import cells, read, written

HERE = Path(__file__).parent


@pytest.fixture
def saved(tmp_path):
    def saved(write, columns, **attributes):
        write(pd.DataFrame(columns), tmp_path / "file", **attributes)
        return read_table(tmp_path / "file")

    return saved


@pytest.fixture(scope="module")
def from_r():
    """Saved by R 4 with haven. Each test says how its columns were made."""
    return read_table(HERE / "attributes.rds")


def test_rds_keeps_the_gaps_of_numbers_that_were_made_text(from_r):
    # as.character(c(0.1 + 0.2, NA, 0.3)) and as.character(c(100000L, NA, 7L))
    assert (from_r["dose"].cells(), from_r["id"].cells()) == (["0.3", None, "0.3"], ["100000", None, "7"])


def test_rds_has_the_missing_values_and_labels_of_haven(from_r):
    # labelled_spss(c(30, 99, -2), c(refused = 99), na_values = 99, na_range = c(-9, -1))
    assert from_r["age"].cells() == [30, None, None]
    # labelled(c(4, 2, NA), c(spring = 2, autumn = 4))
    assert (from_r["wave"].cells(), from_r["wave"].codes) == (
        ["autumn", "spring", None],
        (("spring", 2), ("autumn", 4)),
    )


def test_rds_has_times_that_are_lists(from_r):
    # POSIXlt, of 12:30 in summer and 08:00 in winter in Berlin; and of two days there.
    assert from_r["seen"].cells() == ["2024-07-01 10:30:00", None, "2024-01-31 07:00:00"]
    assert from_r["day"].cells() == ["2024-01-31", None, "2024-02-01"]


def test_rds_has_the_contrasts_of_its_factors(from_r):
    # "contr.helmert", contr.sum(3), cbind(trend = c(-0.5, 0, 0.5)) and contr.treatment(3, base = 2)
    assert from_r.contrasts == {
        "named": "helmert",
        "summed": (ContrastColumn("1", (1, 0, -1)), ContrastColumn("2", (0, 1, -1))),
        "own": (ContrastColumn("trend", (-0.5, 0, 0.5)),),
        "based": (ContrastColumn("1", (1, 0, 0)), ContrastColumn("3", (0, 0, 1))),
    }


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labelled_values_keep_their_codes(saved, write):
    labels = {"wave": {0: "start", 6: "half", 12: "end"}, "dose": {1: "10", 2: "40"}}
    table = saved(write, {"wave": [12, 0, 6], "dose": [1, 2, 2]}, variable_value_labels=labels)
    assert (table["wave"].type, table["wave"].numbers.tolist()) == ("text", [12, 0, 6])
    assert table["dose"].numbers.tolist() == [10, 40, 40]


@pytest.mark.parametrize(
    ("write", "display", "ticks"),
    [
        (pyreadstat.write_sav, "TIME11.2", 1),
        (pyreadstat.write_sav, "TIME8", 1),
        (pyreadstat.write_sav, "DTIME14.2", 1),
        (pyreadstat.write_dta, "%tcHH:MM:SS", 1000),
        (pyreadstat.write_xport, "TIME8.", 1),
    ],
)
def test_durations_are_seconds(saved, write, display, ticks):
    seconds = [1.25, 1.75, 90_000, -30, None]
    table = saved(write, {"t": [own and own * ticks for own in seconds], "y": 1}, variable_format={"t": display})
    assert table["t"].cells() == seconds


def test_durations_of_a_sheet_are_seconds():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["short", "long"])
        sheet.write_column(1, 0, [1.25 / 86_400, 1.75 / 86_400], book.add_format({"num_format": "mm:ss.00"}))
        sheet.write_column(1, 1, [0.5, 1.25], book.add_format({"num_format": "[h]:mm:ss"}))
    assert cells(read(file.getvalue())) == {"short": [1.25, 1.75], "long": [43_200, 108_000]}


SAS = {"y": [1.5, None], "g": ["a", "b"], "day": ["2024-01-31", None]}


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport_files_are_read(saved, version):
    table = saved(pyreadstat.write_xport, SAS | {"day": [date(2024, 1, 31), None]}, file_format_version=version)
    assert cells(table) == SAS


def test_sas_data_sets_are_read():
    # Saved by haven's write_sas().
    assert cells(read_table(HERE / "small.sas7bdat.gz")) == SAS


def test_categories_of_numbers_from_pandas_are_a_factor():
    table = read(pd.DataFrame({"dose": pd.Categorical([10, None, 2]), "y": [1, 2, 3]}).to_parquet())
    assert (table["dose"].cells(), table["dose"].declared, table["y"].type) == (
        ["10", None, "2"],
        ("2", "10"),
        "number",
    )


def test_long_decimal_ids_stay_distinct():
    ids = [10**30 + 1, 10**30 + 2]
    frame = pl.DataFrame(
        {"id": list(map(Decimal, ids)), "n": [Decimal(1), None], "y": [Decimal("0.25")] * 2},
        {"id": pl.Decimal(38, 0), "n": pl.Decimal(38, 0), "y": pl.Decimal(10, 2)},
    )
    assert cells(read(written(frame.write_parquet))) == {"id": list(map(str, ids)), "n": [1, None], "y": [0.25] * 2}


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, to_parquet])
def test_a_period_is_its_first_day(write):
    frame = pd.DataFrame(
        {"m": pd.PeriodIndex(["2024-02", None], freq="M"), "q": pd.PeriodIndex(["2023Q4"] * 2, freq="Q")}
    )
    assert cells(read(write(frame))) == {"m": ["2024-02-01", None], "q": ["2023-10-01"] * 2}


def test_old_timestamps_reach_any_year():
    days = pa.table({"until": [datetime(9999, 12, 31), datetime(1500, 1, 1), None]})
    content = written(lambda file: pq.write_table(days, file, use_deprecated_int96_timestamps=True, store_schema=False))
    assert read(content)["until"].cells() == ["9999-12-31", "1500-01-01", None]


def test_times_and_durations_of_parquet_are_seconds():
    frame = pl.DataFrame({"at": [time(0, 1, 1, 250_000)], "for": [timedelta(days=1, seconds=0.5)]})
    assert cells(read(written(frame.write_parquet))) == {"at": [61.25], "for": [86_400.5]}
