import gzip
import io
import json
import zipfile
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.errors import DataError, StanchionError, TooLarge
from stanchion.tables.limits import TableLimits
from stanchion.tables.read import from_records, read_table
from tests.tables.files import cells, read, workbook, written

CLEAN = {
    "id": [1, 2, 3],
    "Größe": [1234.5, -0.25, None],
    "group": ["Contrôle", "a, b", "None"],
    "ok": [True, False, True],
    "day": ["2024-01-31", "2024-02-01", "2024-12-05"],
}
TEXT = (
    "id,Größe,group,ok,day\n1,1234.5,Contrôle,true,2024-01-31\n"
    '2,-0.25,"a, b",false,2024-02-01\n3,,None,true,2024-12-05\n'
)
EUROPEAN = (
    "id;Größe;group;ok;day\n1;1.234,5;Contrôle;WAHR;31.01.2024\n"
    "2;-0,25;a, b;FALSCH;01.02.2024\n3;;None;WAHR;05.12.2024\n"
)
FROM_R = (
    '"","id","Größe","group","ok","day"\n"1",1,1234.5,"Contrôle",TRUE,2024-01-31\n'
    '"2",2,-0.25,"a, b",FALSE,2024-02-01\n"3",3,NA,"None",TRUE,2024-12-05\n'
)
FRAME = pl.DataFrame(CLEAN).with_columns(pl.col("day").str.to_date())


SAVED = {
    "plain": TEXT,
    **{encoding: TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "decomposed accents": TEXT.replace("ô", "o\u0302").replace("ö", "o\u0308"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR, none at the end": TEXT.strip().replace("\n", "\r"),
    "tabs": TEXT.replace(",", "\t").replace("a\t b", "a, b"),
    "semicolons and decimal commas": EUROPEAN,
    "Excel's separator line": f"sep=;\n{EUROPEAN}",
    "title": f"Results, wave 2\n\n{TEXT}",
    "padded title with a quote": f'The 5" screen,,,,\n,,,,\n{TEXT}',
    "comments": f"# Exported: 2024-12-06\n# Rows,3\n{TEXT}",
    "headings over the names": f"Who,,What,,\n{TEXT}",
    "empty rows and columns": TEXT.replace("\n", ",,\n").replace("\n2,", "\n\n , ,\n2,") + ",,,,,,\n",
    "delimiters after the data only": TEXT.replace("\n", ",\n").replace("day,", "day"),
    "spaces": TEXT.replace(",", " , ").replace("a ,  b", "a, b"),
    "write.csv": FROM_R,
    "spaces at the ends of lines": FROM_R.replace("\n", " \n "),
    "write.table": FROM_R.removeprefix('"",').replace(",", " ").replace("a  b", "a, b"),
    "all quoted": FRAME.write_csv(quote_style="always", null_value="NA"),
    "T and F": TEXT.replace("true", "T").replace("false", "F"),
    "thousands and minus": TEXT.replace("1234.5", '"1,234.5"').replace("-0.25", "\u22120.25"),
    "full-width digits and a dash": TEXT.replace("1234.5", "\uff11\uff12\uff13\uff14\uff0e\uff15").replace(
        "-0.25", "\u20130.25"
    ),
    "a spreadsheet's error": TEXT.replace("3,,", "3,#DIV/0!,"),
    "in a Markdown fence": f"```csv\n{TEXT}```\n",
    "Stata's gap": TEXT.replace("3,,", "3,.,"),
    "floats for whole numbers": TEXT.replace("\n1,", "\n1.0,").replace("1234.5", "1.2345E+03"),
    **{
        form: FRAME.write_csv(date_format=form) for form in ("%m/%d/%Y", "%d/%m/%y", "%Y/%m/%d", "%d-%b-%Y", "%B %d %Y")
    },
    "gzip": gzip.compress(TEXT.encode()),
    "JSON records": FRAME.write_json(),
    "JSON Lines": FRAME.write_ndjson(),
    "JSON columns": json.dumps(CLEAN),
    "JSON rows": json.dumps({"rows": pl.DataFrame(CLEAN).to_dicts()}),
    **{f"pandas {orient}": pd.DataFrame(CLEAN).to_json(orient=orient) for orient in ("columns", "split", "table")},
    "Parquet": written(FRAME.write_parquet),
    "xlsx": workbook(Data=[FRAME.columns, *FRAME.rows()]),
    "xlsx with notes": workbook(
        Notes=[["Read me"]], Data=[["Title"], [], *([None, *r] for r in [FRAME.columns, *FRAME.rows()])]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(name):
    table = read(SAVED[name]).select(CLEAN) if name == "pandas table" else read(SAVED[name])
    assert cells(table) == CLEAN
    assert [column.type for column in table.columns] == ["number", "number", "text", "boolean", "date"]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_of_spss_and_stata_become_ordered_levels(tmp_path, write):
    frame = pd.DataFrame({"y": [0.5, None, 2], "dose": [2, 1, 2], "scale": [1, 2, 3], "day": [date(2024, 1, 31)] * 3})
    labels = {"dose": {1: "low", 2: "high", 9: "refused"}, "scale": {1: "never", 3: "always"}}
    write(frame, tmp_path / "file", variable_value_labels=labels)
    table = read((tmp_path / "file").read_bytes())
    assert cells(table) == {
        "y": [0.5, None, 2],
        "dose": ["high", "low", "high"],
        "scale": [1, 2, 3],
        "day": ["2024-01-31"] * 3,
    }
    assert table["dose"].declared == ("low", "high")


def test_rds_keeps_types_gaps_and_the_order_of_levels():
    # Saved by R 4: saveRDS() of a tibble with the columns of CLEAN, a factor with a gap, and a column from scale().
    table = read_table(Path(__file__).with_name("clean.rds"))
    assert cells(table) == CLEAN | {"dose": ["high", None, "low"], "z": [-1, 0, 1]}
    assert table["dose"].declared == ("low", "high")


def test_rds_has_64_bit_integers_as_their_values():
    # R's bit64 and data.table keep them in the bits of doubles.
    assert read_table(Path(__file__).with_name("integer64.rds"))["count"].cells() == [5, -7, None, 2**32 + 1]


def test_rds_with_a_repeated_name_is_refused():
    # saveRDS(data.frame(x = 1:2, y = 3:4, x = 5:6, check.names = FALSE))
    with pytest.raises(DataError, match="more than one column named `x`"):
        read_table(Path(__file__).with_name("repeated.rds"))


def test_statas_floats_keep_the_digits_that_were_typed():
    frame = pd.DataFrame({"dose": pd.array([0.1, 2.2], dtype="float32"), "y": [1 / 3, 2]})
    table = read(written(lambda file: frame.to_stata(file, write_index=False)))
    assert cells(table) == {"dose": [0.1, 2.2], "y": [1 / 3, 2]}


def test_a_first_row_of_gaps_is_not_taken_for_the_names():
    assert cells(read("y,,x\nNA,a,NA\n1,b,2\n")) == {"y": [None, 1], "column_2": ["a", "b"], "x": [None, 2]}


def test_parquet_from_pandas_keeps_the_order_of_categories():
    frame = pd.DataFrame({"dose": pd.Categorical(["high", "low"], ["low", "mid", "high"])}, index=[7, 3])
    table = read(written(frame.assign(x=pd.array([0.1, 2], dtype="float32")).to_parquet))
    assert (cells(table), table["dose"].declared) == ({"dose": ["high", "low"], "x": [0.1, 2]}, ("low", "mid", "high"))


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbook_keeps_every_digit(decimal):
    numbers = [1 / 3, 1.234e-12, 1.234]
    assert cells(read(workbook(Data=[["x", "y"], *([x, "1,5"] for x in numbers)]), decimal=decimal)) == {
        "x": numbers,
        "y": [1.5] * 3,
    }


def test_a_label_merged_down_several_rows_is_that_of_each():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("C2", ["y", 1, 2, 3])
        sheet.write_column("B2", ["g", None, None, "b"])
        sheet.merge_range("B3:B4", "a")
    assert cells(read(file.getvalue())) == {"g": ["a", "a", "b"], "y": [1, 2, 3]}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ('None|N/A - other||NA|"NA"', ["None", "N/A - other", None, None, "NA"]),
        ("01|1|1|", ["01", "1", "1", None]),
        ("1.1|1.10", ["1.1", "1.10"]),
        ("12345678901234567|12345678901234568", ["12345678901234567", "12345678901234568"]),
        ("F|F", ["F", "F"]),
        ("Yes|No", ["Yes", "No"]),
        ("NaN|n/a|2", [None, None, 2]),
        ('"1,2"|3', ["1,2", "3"]),
        ("2024-01-01T12:00:00+01:00|2024-01-02 08:30", ["2024-01-01 11:00:00", "2024-01-02 08:30:00"]),
        ("01/02/2024|03/04/2024", ["01/02/2024", "03/04/2024"]),
    ],
)
def test_labels_are_kept_and_gaps_counted(column, expected):
    table = read("y,c\n" + "".join(f"0.5,{cell}\n" for cell in column.split("|")))
    assert (table["c"].cells(), table["c"].missing) == (expected, expected.count(None))


@pytest.mark.parametrize(
    ("content", "option", "value", "expected"),
    [
        ("y;g\n1.234;a\n850;b\n", "decimal", ",", [1234, 850]),
        ('y,g\n"1,234",a\n850,b\n', "decimal", ".", [1234, 850]),
        ('y,g\n1.234,"1,2"\n2.345,3\n', "decimal", ".", [1.234, 2.345]),
        (workbook(A=[["y", "x"], [1, 2]], B=[["y", "x"], [3, 4]]), "sheet", "B", [3]),
        ("y,2023,2024\na,1,2\nb,3,4\n", "header_row", 1, ["a", "b"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, option, value, expected):
    with pytest.raises(DataError) as caught:
        read(content)
    assert (caught.value.code, caught.value.fields["option"]) == ("ambiguous_file", option)
    assert read(content, **{option: value})["y"].cells() == expected


def test_options_name_other_encodings_dates_and_gaps():
    content = "жюли:day:y\nдля:01/02/2024:-99.0\n".encode("cp1251")
    table = read(content, encoding="cp1251", delimiter=":", date_order="mdy", missing=["-99"])
    assert cells(table) == {"жюли": ["для"], "day": ["2024-01-02"], "y": [None]}


def test_odd_names_are_kept_and_repeats_numbered():
    assert read("x^2,*,^a$,x,x,\n1,2,3,4,5,6\n").names == ["x^2", "*", "^a$", "x#1", "x#2", "column_6"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("y,x\n", "no rows"),
        ("y,x\n1,2\n3,4,5\n", "Line 3 has 3 cells"),
        ("y,x\n" + "1,2\n" * 500 + "3,4,5,6\n", "Line 502 has 4 cells"),
        ('Title\n\ny,x\n1,2\n3,"a\n5,6\n', "Line 5 has a quote"),
        ("g,y\na,1\nb,2\nTotal,3\n", "sum up"),
        ('[{"y": 1},\n{"y": }]', "line 2"),
        ("[[1, 2]]", "not a record"),
        (bytes(range(256)) * 4, "not a table"),
        (SAVED["Parquet"][:-20], "Parquet"),
        (SAVED["xlsx"][:-200], "xlsx"),
        (SAVED["gzip"][:-9], "compressed"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_broken_file_says_why(content, words):
    with pytest.raises(DataError, match=words):
        read(content)


@pytest.mark.parametrize("name", ["plain", "JSON records", "JSON columns", "Parquet", "xlsx"])
@pytest.mark.parametrize(("limit", "size"), [("rows", 3), ("columns", 5), ("cells", 15)])
def test_limits_hold_in_every_format(name, limit, size):
    assert read(SAVED[name], TableLimits(**{limit: size})).rows == 3
    with pytest.raises(TooLarge):
        read(SAVED[name], TableLimits(**{limit: size - 1}))


def test_a_small_file_that_unpacks_to_much_is_refused():
    padded = io.BytesIO(SAVED["xlsx"])
    with zipfile.ZipFile(padded, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 200_000)
    far_cell = workbook(Data={0: ["y"], 1_000_000: [None] * 9000 + [1]})
    for content in gzip.compress(b"y\n" + b"1\n" * 100_000), padded.getvalue(), far_cell:
        with pytest.raises(TooLarge):
            read(content, TableLimits(unpacked_bytes=100_000))


def test_records_keep_the_types_that_were_sent():
    records = [
        {"a": "1", "b": 1, "c": 1.5, "d": datetime(2024, 1, 2, 3)},
        {"a": "2", "b": "NA", "c": float("nan"), "e": [1]},
    ]
    assert cells(from_records(records)) == {
        "a": ["1", "2"],
        "b": [1, None],
        "c": [1.5, None],
        "d": ["2024-01-02 03:00:00", None],
        "e": [None, "[1]"],
    }


CELLS = [
    "y",
    "a b",
    "1",
    "01",
    "-2.5",
    "1,5",
    "1.234",
    "NA",
    "true",
    "2024-01-31",
    "1/2/24",
    "é",
    '"',
    '"x"',
    " ",
    "inf",
    "Total",
    "SD",
    "kg",
    "# ",
    "  ",
]


@given(st.lists(st.sampled_from([*CELLS, *",,,;;\t\n\n\n\r"]), max_size=25).map("".join))
@settings(derandomize=True, deadline=None, database=None, max_examples=300)
def test_any_text_gives_a_table_or_an_error_of_our_own(text):
    try:
        table = read(text)
    except StanchionError as error:
        assert error.__cause__ is None
    else:
        assert all(len(column) == table.rows for column in cells(table).values())
