"""Rows that are not cases are skipped and listed, and cases never are."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.errors import DataError
from tests.tables.files import cells, read, skipped, workbook

NAMES = "id,arm,age,score\n"
ROWS = [f"R_{n},{('control', 'drug')[n % 2]},{20 + 7 * n % 17},{n % 5 + 0.5}\n" for n in range(12)]
BODY = "".join(ROWS)
# The ages have a sum of 328, a mean of 27.33 and an sd of 5.051. The scores have 27, 2.25 and 1.485.
CLEAN = cells(read(NAMES + BODY))
IDS = ",".join(f'"{{""ImportId"":""QID{k}""}}"' for k in range(4))


@pytest.mark.parametrize(
    "rows",
    [
        f"Response ID,Which arm?,How old are you?,Your score\n{IDS}\n",
        'Record ID,Study arm,"Age\nat entry",Total score\n',
        ",,years,points\n",
        ",,(yr),\n",
        "-,-,a,%\n",
        ",,-,-\n",
        ",,yr,1\n",
        ",,(18-65),0/5\n",
        ",,10^3/uL,mg/dL\n",
        "string,string,int,float\n",
        ",Response,Open-Ended Response,Response\n",
        "Kennung,Gruppe,Alter,Punkte\n,,Jahre,\n",
        "\n,,years,points\n\n",
        "---,---,---,---\n",
    ],
)
def test_rows_under_the_header_that_describe_the_columns_are_skipped(rows):
    table = read(NAMES + rows + BODY)
    assert cells(table) == CLEAN
    assert set(skipped(table).values()) == {"subheader"}


@pytest.mark.parametrize(
    "rows",
    [
        "string,string,int,float\n",
        "<chr>,<fct>,<int>,<dbl>\n",
        "varchar(10),text,smallint,decimal(3)\n",
        "Zeichen,Zeichen,Zahl,Zahl\n",
        ",,years,points\n",
        "Number of subject,Study arm,Age in years,Outcome\n",
        "Operator,Ann,Room,B\n\n",
    ],
)
def test_types_and_units_above_the_header_are_not_its_names(rows):
    table = read(rows + NAMES + BODY)
    assert (cells(table), skipped(table)) == (CLEAN, {1: "title"})


@pytest.mark.parametrize("gap", ["", "\n", ",,,\n"])
@pytest.mark.parametrize(
    ("rows", "reasons"),
    [
        ("Total,,328,27\n", "summary"),
        ("Mean,,27.33,2.25\nSD,,5.1,1.5\nN,,12,12\n", "summary summary summary"),
        ("N,,12,12\nMin,,20,0.5\nMax,,35,4.5\n", "summary summary summary"),
        (",Average:,27.3,2.3\n", "summary"),
        ("SD,,5.051,1.485\n", "summary"),
        ("Mean (SD),,27.3 (5.1),2.3 (1.5)\n", "summary"),
        ("Summe,,328,\n", "summary"),
        (",,328,27\n", "summary"),
        ("Mean,,27.3,2.25\nCronbach's alpha,,,0.81\n* Two scores were estimated.\n", "summary summary note"),
        ("Source: our own survey\n", "note"),
        ("Note: ages are in years, scores, in points, as recorded, by us\n", "note"),
        ("Exported by Ann on 3 January\n", "note"),
        ("N = 12\n", "note"),
        ("(12 rows)\n", "note"),
    ],
)
def test_summaries_and_notes_at_the_foot_are_skipped(rows, reasons, gap):
    table = read(NAMES + BODY + gap + rows)
    assert cells(table) == CLEAN
    assert skipped(table) == dict(enumerate(reasons.split(), 14 + bool(gap)))


def test_subtotals_and_repeated_headers_are_skipped_wherever_they_stand():
    table = read("g,y\n,kg\na,1.5\na,2\na Total,3.5\ng,y\n,kg\nb,4\nb,6\nb Total,10\nGrand Total,13.5\n")
    assert cells(table) == {"g": list("aabb"), "y": [1.5, 2, 4, 6]}
    assert skipped(table) == {2: "subheader", 6: "repeated_header", 7: "repeated_header"} | dict.fromkeys(
        (5, 10, 11), "summary"
    )


def test_a_total_may_come_first():
    assert cells(read(f"{NAMES}Total,,328,27\n{BODY}")) == CLEAN


@pytest.mark.parametrize(
    "rows",
    ["Mean,,27.33,2.25\n", ",Average,27.3,2.3\n", "Mean,,27.3,2.25\nSD,,5.1,1.5\nN,,12,12\n", "SD,,5.051,1.485\n"],
)
def test_any_summaries_may_come_first(rows):
    table = read(NAMES + rows + BODY)
    assert (cells(table), set(skipped(table).values())) == (CLEAN, {"summary"})


def test_a_doubtful_summary_under_the_header_is_refused_until_an_option_settles_it():
    text = f"name,age,y\n,years,cm\nMean,39,9.9\n{PEOPLE}"
    with pytest.raises(DataError, match=r"Line 3 .*rows below it.*`subheader_rows`: 2 to leave it out"):
        read(text)
    assert [read(text, subheader_rows=rows).rows for rows in (2, 1)] == [4, 5]


NUMBERS = "age,score\n" + "".join(row.split(",", 2)[2] for row in ROWS)


@pytest.mark.parametrize(
    "rows", ["27.33,2.25\n", "27.33,2.25\n5.05,1.48\n", "12,12\n27.3,2.25\n5.1,1.5\n20,0.5\n", "5.051,1.485\n"]
)
def test_summaries_without_labels_are_skipped_below_an_empty_row(rows):
    table = read(f"{NUMBERS}\n{rows}")
    assert (cells(table), set(skipped(table).values())) == (cells(read(NUMBERS)), {"summary"})


@pytest.mark.parametrize("rows", ["27.33,2.25\n", "27,2.3\n5,1.48\n", "\n27,2\n", "\n27.33,2.25\n0.81,0.7\n"])
def test_what_may_be_summaries_without_labels_are_refused(rows):
    with pytest.raises(DataError, match="rows above it"):
        read(NUMBERS + rows)
    assert read(NUMBERS + rows, footer_rows=0).rows == 12 + len(rows.split())


@pytest.mark.parametrize("text", [f"{NUMBERS}\n31,1.5\n22,3.5\n", "a,b,c\n" + "0,1,1\n1,1,0\n1,0,1\n1,1,1\n" * 5])
def test_cases_of_bare_numbers_are_kept(text):
    assert read(text).rows == len(text.split()) - 1


@pytest.mark.parametrize("columns", [2, 6, 9])
def test_a_logger_file_has_its_names_on_the_second_line(columns):
    names = '"TIMESTAMP","RECORD"' + "".join(f',"T{k}_Avg"' for k in range(columns)) + "\n"
    body = "".join(f'"2024-05-01 0{n}:00:00",{n}' + f",{n * n}.5" * columns + "\n" for n in range(8))
    title = '"TOA5","Ridge","CR1000","1234","CR1000.Std.32","CPU:met.CR1","5678","Hourly"\n'
    units = '"TS","RN"' + ',"Deg C"' * columns + '\n"",""' + ',"Avg"' * columns + "\n"
    table = read(title + names + units + body)
    assert (cells(table), skipped(table)) == (cells(read(names + body)), {1: "title", 3: "subheader", 4: "subheader"})


def test_the_line_of_an_instrument_is_not_the_names():
    assert cells(read(f"Logger,Ridge,Model,XR,Serial,1234\n{NAMES}{BODY}")) == CLEAN


def test_the_means_under_each_group_are_skipped():
    table = read("id,y\n1,2\n2,4\nMean,3\nSD,1.41\n\n3,5\n4,9\nMean,7\nSD,2.83\n")
    assert cells(table) == {"id": [1, 2, 3, 4], "y": [2, 4, 5, 9]}


def test_summaries_may_have_decimal_commas_and_thousands():
    table = read("Ort;Umsatz\nUlm;1.200,5\nKiel;300\nGera;20,25\nSumme;1.520,75\n")
    assert cells(table)["Umsatz"] == [1200.5, 300, 20.25]


def test_a_sheet_is_read_in_the_same_way():
    rows = [["Title"], ["id", "y"], [None, "cm"], [1, 2], [2, 5], [3, 3], [], ["Mean", 10 / 3], ["Measured by Ann."]]
    table = read(workbook(Data=rows))
    assert cells(table) == {"id": [1, 2, 3], "y": [2, 5, 3]}
    assert skipped(table) == {1: "title", 3: "subheader", 8: "summary", 9: "note"}


def test_lines_are_counted_past_cells_that_run_over_several():
    table = read('# Wave 2\nid,remark,y\n1,"a\nb\nc",10\n2,d,20\nTotal,,30\n')
    assert [(row.line, row.text) for own in table.skipped for row in own.rows] == [(1, "# Wave 2"), (7, "Total, 30")]


def test_the_items_of_a_question_name_their_columns():
    table = read("Respondent,Age?,Rate these,,\n,Response,Speed,Price,Quality\n11,30,1,2,3\n12,41,4,5,1\n")
    assert (table.names, table.rows) == (["Respondent", "Age?", "Rate these", "Price", "Quality"], 2)


def test_a_survey_of_labels_alone_loses_its_questions():
    body = "yes,low\nno,high\nyes,high\nno,low\nyes,low\nno,low\n"
    assert cells(read(f"q1,q2\nDo you smoke?,How is your mood?\n{body}")) == cells(read(f"q1,q2\n{body}"))
    assert cells(read(f"string,string\nq1,q2\n{body}")) == cells(read(f"q1,q2\n{body}"))


PEOPLE = "Ann,31,4.5\nBo,45,2.5\nCy,28,3\nDi,52,1\n"


@pytest.mark.parametrize(
    "text",
    [
        NAMES + "R_99,drug,withdrew,not measured\n" + BODY,
        NAMES + "R_99,,twenty,high\n" + BODY,
        NAMES + "pilot,drug,old,high\n" + BODY,
        NAMES + "pilot,,NA,NA\n" + BODY,
        NAMES + BODY + "R_99,,,\n",
        NAMES + BODY + "\nR_99,drug,27,2.25\n",
        NAMES + BODY + ",drug,27,2.5\n",
        NAMES + BODY + "extra,placebo,30,1\n",
        "name,age,y\nEd,n.d.,<0.1\n" + PEOPLE,
        "name,age,y\nEd,refused,refused\n" + PEOPLE,
        "name,age,y\n" + PEOPLE + "Max,33,2\n",
        "name,age,y\nMax,52,4.5\n" + PEOPLE,
        "rating,y\nAverage,3\nGood,7\nPoor,1\nSuperb,9\n",
        "name,age,y\n" + PEOPLE + "Max Weber,56,2\nMin,21,3.5\n",
        "name,age,y\n" + PEOPLE + "Ed van der Berg,,\n",
        "name,age,y\n" + PEOPLE + "\nEd,33,2\n",
        "state,y\nND,3.5\nOH,11\nRI,8.25\nSC,2\nSD,9.5\nSE,1\n",
        "plot,fertiliser,y\n1,P,3\n2,K,5\n3,P,4\n4,K,2\n5,N,4\n",
        "firm,land,y\nShell,UK,5\nBP,UK,7\nElf,FR,2\nTotal,FR,3\n",
        "id,scale,y\ns1,A,1\ns1,B,2\ns1,Total,3\ns2,A,4\ns2,B,4\ns2,Total,8\n",
        "id,scale,y\n1,A,1\n1,B,2\n1,Total,3\n2,A,4\n2,B,4\n2,Total,8\n",
        "rating,y\nPoor,1\nAverage,3\nGood,5\nPoor,2\nGood,4\nAverage,3\n",
        "test,y\nHDL,50\nLDL,110\nGlucose,90\nTotal cholesterol,190\n",
        "dose,y\ncontrol,1\n1,2\n2,3\n5,4\n",
        "x,y\n1,2\n2,3\n3,5\nlost,lost\n",
        "y\n1\n1\n2\n4\n8\n",
        "sex,said\nf,Why not?\nm,yes\nf,no\nm,I do not think so at all.\n",
        "date,time\n2024-01-01,3\n2024-01-02,4\n",
        "y,x,x\na,b,c\nd,e,f\n",
        "category,text\na,foo\nb,bar\n",
        "scale,number\na,n.d.\nb,2\nc,3\n",
        "g,y\n\na,n.d.\nb,2\nc,3\nd,4\n",
        "g,h\n\na,u\nb,v\nc,u\n",
        "g,dead\na,1\nb,0\nc,1\n",
    ],
    ids=itertools.count(),
)
def test_a_case_is_never_skipped(text):
    table = read(text)
    assert (table.rows, table.skipped) == (len(text.strip().replace("\n\n", "\n").splitlines()) - 1, ())


@pytest.mark.parametrize(
    ("text", "option", "line"),
    [
        ("name,age,y\nEd,old,high\n" + PEOPLE, "subheader_rows", 2),
        ("name,age,y\n" + PEOPLE + "Total,99,2\n", "footer_rows", 6),
        ("name,age,y\n" + PEOPLE + "Mean,30,1\n", "footer_rows", 6),
        ("name,age,y\n" + PEOPLE + "Max,52,4.5\n", "footer_rows", 6),
        ("name,age,y\n" + PEOPLE + "Yhteensä,156,11\n", "footer_rows", 6),
    ],
)
def test_a_row_that_may_be_either_is_refused_until_an_option_settles_it(text, option, line):
    with pytest.raises(DataError, match=f"Line {line} .*`{option}`: 1 to leave it out") as caught:
        read(text)
    assert (caught.value.code, caught.value.fields) == ("ambiguous_file", {"line": line, "option": option})
    assert cells(read(text, **{option: 1})) == cells(read("name,age,y\n" + PEOPLE))
    assert read(text, **{option: 0}).rows == 5


def test_a_sentence_whose_comma_sets_off_a_year_is_no_case_unasked():
    with pytest.raises(DataError, match="Line 14 "):
        read(f"{NAMES}{BODY}Data from Ann and Bo,,2020\n")


@pytest.mark.parametrize("names", ["g,x", "g,dead", "year,day"])
def test_names_may_be_words_for_a_gap_or_a_unit(names):
    assert read(f"Title\n{names}\nGruppe,Länge\n1,1\n2,0\n3,1\n").names == names.split(",")


def test_a_name_may_also_be_a_label_in_its_column():
    assert read("y,arm,week\nCured?,Which arm?,When?\ny,a,1\nn,b,2\ny,b,3\n").names == ["y", "arm", "week"]


def test_options_of_zero_keep_every_row():
    assert read(f"{NAMES},,years,points\n{BODY}Total,,328,27\n", subheader_rows=0, footer_rows=0).rows == 14


@pytest.mark.parametrize("option", ["subheader_rows", "footer_rows"])
def test_skipping_every_row_leaves_none(option):
    with pytest.raises(DataError, match="no rows"):
        read(NAMES + BODY, **{option: 50})


def test_a_header_past_the_last_row_leaves_none():
    with pytest.raises(DataError, match="no rows"):
        read("y\n1\n\n\n", header_row=3)


CASES = st.lists(
    st.tuples(st.sampled_from(["N", "SD", "Max", "Total", "b"]), st.integers(1, 99), st.integers(-50, 50) | st.none()),
    min_size=4,
    max_size=20,
)


@given(CASES, st.sampled_from(",;\t "), st.booleans(), st.booleans(), st.sampled_from(["", "\n"]))
@settings(derandomize=True, deadline=None, database=None, max_examples=100)
def test_any_cases_come_back_from_between_units_and_totals(cases, mark, units, total, gap):
    expected = [(f"s{n}", *case) for n, case in enumerate([("b", 5, 1), ("b", 6, 2), ("b", 7, 3), *cases])]
    lines = [mark.join("NA" if cell is None else str(cell) for cell in row) + "\n" for row in expected]
    sums = [str(sum(row[k] or 0 for row in expected)) for k in (2, 3)]
    top = mark.join(["id", "arm", "x", "y\n"]) + mark.join(["-", "-", "kg", "cm\n"]) * units
    foot = (gap + mark.join(["Total", "NA", *sums])) * total
    assert list(zip(*cells(read(top + "".join(lines) + foot)).values(), strict=True)) == expected
