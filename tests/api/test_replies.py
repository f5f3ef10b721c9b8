import csv
import io
import json

import anyio
import polars as pl
import pytest
from fastapi import Request
from fastapi.responses import StreamingResponse

from stanchion.api.replies import table_reply


def reply(rows, accept):
    response = table_reply(Request({"type": "http", "headers": [(b"accept", accept.encode())]}), rows, notices=[])
    if not isinstance(response, StreamingResponse):
        return response.body

    async def gather():
        return b"".join([part async for part in response.body_iterator])

    return anyio.run(gather)


def cells(body):
    return list(csv.reader(io.StringIO(body.decode("utf-8-sig"), newline="")))


def test_text_that_a_spreadsheet_would_run_stays_text():
    texts = ["=1+1", "@x", "-a", "+b", " =c", "\td", "-1.5", "a=b", None]
    frame = pl.DataFrame({"=name": texts, "*": pl.Series(texts, dtype=pl.Categorical), "n": -2.0})
    safe = ["'=1+1", "'@x", "'-a", "'+b", "' =c", "'\td", "-1.5", "a=b", ""]
    assert cells(reply(frame, "text/csv")) == [["'=name", "*", "n"], *([text, text, "-2.0"] for text in safe)]


def test_only_csv_beyond_ascii_has_a_byte_order_mark():
    assert reply(pl.DataFrame({"a": ["e"]}), "text/csv") == b"a\ne\n"
    assert reply(pl.DataFrame({"a": ["é"]}), "text/csv") == "a\né\n".encode("utf-8-sig")


def test_no_reply_holds_nan():
    frame = pl.DataFrame({"a": [float("nan"), float("inf")], "b": [[1.0, float("nan")], []]})
    assert json.loads(reply(frame, "*/*"))["rows"] == [{"a": None, "b": [1.0, None]}, {"a": None, "b": []}]
    assert cells(reply(frame, "text/csv"))[1:] == [["", "[1.0,null]"], ["", "[]"]]


@pytest.mark.parametrize("rows", [0, 1, 600_000])
def test_a_table_of_any_length_comes_whole(rows):
    frame = pl.DataFrame({"n": pl.int_range(rows, eager=True)})
    assert [row["n"] for row in json.loads(reply(frame, "*/*"))["rows"]] == list(range(rows))
    assert reply(frame, "text/csv").decode().split() == ["n", *map(str, range(rows))]


@pytest.mark.parametrize(
    ("accept", "is_csv"),
    [("text/csv, */*", True), ("application/json, text/csv;q=0.5", False), ("text/csv;q=0", False)],
)
def test_the_preferred_type_is_served(accept, is_csv):
    assert (reply(pl.DataFrame({"a": [1]}), accept) == b"a\n1\n") == is_csv
