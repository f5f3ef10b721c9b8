import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.errors import DataError
from tests.tables.files import cells, read

CLEAN = {"id": [1, 2, 10], "arm": ["a", "b", "a"], "y": [11.5, None, -0.5]}
PLAIN = "id arm y\n1 a 11.5\n2 b NA\n10 a -0.5\n"
SAVED = {
    "one space": PLAIN,
    "aligned left": "id  arm  y\r\n1   a    11.5\r\n2   b    NA\r\n10  a    -0.5\r\n",
    "aligned right": " id arm     y\n  1   a  11.5\n  2   b    NA\n 10   a  -0.5\n",
    "aligned with a gap": "id  arm     y\n 1  a    11.5\n 2  b\n10  a    -0.5\n",
    "ragged": "id arm   y \n 1  a 11.5\n\n2 b\tNA\n10    a -0.5",
    "tabs under spaces": PLAIN.replace(" ", "\t").replace("id\tarm\ty", "id arm y"),
    "decimal commas": PLAIN.replace(".", ","),
    "row names": "id arm y\n1 1 a 11.5\n2 2 b NA\n3 10 a -0.5\n",
    "printed by R": "  id arm    y\n1  1   a 11.5\n2  2   b   NA\n3 10   a -0.5\n",
    "printed by pandas": pd.DataFrame(CLEAN).to_string(),
    "a tibble": (
        "# A tibble: 3 \u00d7 3\n     id arm       y\n  <int> <chr> <dbl>\n"
        "1     1 a      11.5\n2     2 b      NA  \n3    10 a      -0.5\n"
    ),
    "a tibble out of line": "id arm y\n<int> <chr> <dbl>\n1 1 a 11.5\n2 2 b NA\n3 10 a -0.5\n",
    "a grouped tibble": (
        "# A tibble: 3 x 3\n# Groups:   arm [2]\n     id arm       y\n  <int> <fct> <dbl>\n"
        "1     1 a      11.5\n2     2 b      NA  \n3    10 a      -0.5\n"
    ),
    "quoted labels": PLAIN.replace(" a ", ' "a" '),
    "gaps as nothing": PLAIN.replace("NA", ""),
    "titles": f"Results of wave 2, by arm\nMade in 2024\n\n{PLAIN}",
    "comments": f"# Made by us\n# on Monday\n{PLAIN}# the end\n",
    "savetxt": f"# {PLAIN}",
    "units": "id  arm  y\n         kg\n1   a    11.5\n2   b    NA\n10  a    -0.5\n",
    "a rule": "id arm    y\n--- --- ----\n1 a 11.5\n2 b NA\n10 a -0.5\n",
    "a footnote": f"{PLAIN}\nThe second was not weighed at all.\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_columns_parted_by_spaces_give_the_clean_table(name):
    assert cells(read(SAVED[name])) == CLEAN


def test_a_printed_gap_among_labels_is_a_gap():
    text = "  town         y\n  <chr>    <dbl>\n1 New York  1.5 \n2 <NA>     12   \n3 Ulm       0.25\n"
    assert cells(read(text)) == {"town": ["New York", None, "Ulm"], "y": [1.5, 12, 0.25]}


@pytest.mark.parametrize(
    "text",
    [
        SAVED["a tibble"] + "# \u2139 20 more rows\n# \u2139 Use `print(n = ...)` to see more rows\n",
        SAVED["a tibble"] + "# ... with 2 more variables: u <dbl>, v <chr>\n",
        SAVED["printed by R"] + " [ reached 'max' / getOption(\"max.print\") -- omitted 7 rows ]\n",
        pd.DataFrame({"x": range(200), "y": 0.5}).to_string(max_rows=10),
        pd.DataFrame(dict.fromkeys("abcdefgh", range(3))).to_string(max_cols=4),
    ],
)
def test_a_printout_of_part_of_a_table_is_refused(text):
    with pytest.raises(DataError, match="printout of part of a table"):
        read(text)


def test_aligned_names_and_cells_may_hold_spaces():
    text = "Home town   Body mass  n\nNew York    70.5       1\nUlm         81         2\nLos Angeles 64         3\n"
    assert cells(read(text)) == {
        "Home town": ["New York", "Ulm", "Los Angeles"],
        "Body mass": [70.5, 81, 64],
        "n": [1, 2, 3],
    }


def test_write_table_has_named_rows_and_quotes_after_a_backslash():
    assert cells(read('"said" "y"\n"car A" "a \\"b\\" c" 1\n"car B" "d" 2\n')) == {
        "row_names": ["car A", "car B"],
        "said": ['a "b" c', "d"],
        "y": [1, 2],
    }


def test_factors_alone_are_parted():
    assert read("sex fate\nm dead\nf alive\nm alive\nf dead\n").names == ["sex", "fate"]


@pytest.mark.parametrize(
    "text",
    [
        "Reaction time\n1.5\n2.5\n",
        "Full name\nAnn Lee\nBo Ray\n",
        "town\nNew York\nSan Jose\n",
        "Dose given\n5 mg\n10 mg\n",
        "when\n2024-01-01 12:00\n2024-01-02 13:00\n",
        "mass\n1 234,5\n2 345,5\n".replace(",", "."),
    ],
)
def test_one_column_with_spaces_in_it_stays_one(text):
    assert read(text).names == text.splitlines()[:1]


@pytest.mark.parametrize("mark", ",;\t")
def test_another_delimiter_is_preferred(mark):
    assert read("Our data\nmy group,y\nGroup 1,5\nGroup 2,6\n".replace(",", mark)).names == ["my group", "y"]


@pytest.mark.parametrize("line", ["3 4.5", "3 New York 4.5", "R3 b", "R3 4.5 New York"])
@pytest.mark.parametrize("after", ["", "11 b 2\n"])
def test_a_line_of_another_width_is_refused_and_not_shifted(line, after):
    with pytest.raises(DataError, match=f"Line 5 \\(`{line}`\\) has . cells"):
        read(f"{PLAIN}{line}\n{after}")


def test_a_short_first_row_is_not_taken_for_the_names():
    with pytest.raises(DataError, match="Line 2 "):
        read("id arm y\nR1 a\nR2 b 3\nR3 a 4\nR4 b 5\n")


def test_the_options_name_spaces_and_the_header():
    assert cells(read("Yields\nplot 2023 2024\na 1 2\n", delimiter="space", header_row=2))["2024"] == [2]


@given(st.lists(st.lists(st.integers(-999, 9999), min_size=3, max_size=3), min_size=1, max_size=8), st.data())
@settings(derandomize=True, deadline=None, database=None, max_examples=50)
def test_any_spacing_gives_the_same_numbers(rows, data):
    spaces = st.integers(1, 4).map(" ".__mul__)
    text = "\n".join("".join(f"{data.draw(spaces)}{cell}" for cell in row) for row in ["abc", *rows])
    assert cells(read(text)) == dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True))
