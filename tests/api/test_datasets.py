import gzip

import pytest

from tests.requests import SMALL, as_csv, records

FILE = b"y,g\n1,a\n,b\n"


def test_a_file_comes_as_the_body_or_in_a_form(api):
    body, form = api.post("/v1/datasets", content=FILE), api.post("/v1/datasets", files={"file": ("é.csv", FILE)})
    columns = [{"name": "y", "type": "number", "missing": 1}, {"name": "g", "type": "text", "missing": 0}]
    assert [(r.status_code, r.json()["rows"], r.json()["columns"]) for r in (body, form)] == [(201, 2, columns)] * 2
    assert api.get(form.headers["Location"]).json() == {**form.json(), "name": "é.csv"}


def test_reading_options_come_in_the_query(api):
    assert api.post("/v1/datasets?missing=a&missing=b", content=FILE).json()["columns"][1]["missing"] == 2


def test_the_reply_lists_what_was_skipped_and_so_does_a_model(api):
    reply = api.post("/v1/datasets", content=b"Wave 2\nid,y\n,kg\n1,2.5\n2,4\n3,1\nMean,2.5\n").json()
    assert (reply["rows"], reply["skipped"]) == (
        3,
        [
            {"reason": reason, "count": 1, "rows": [{"line": line, "text": text}]}
            for reason, line, text in (("title", 1, "Wave 2"), ("subheader", 3, "kg"), ("summary", 7, "Mean, 2.5"))
        ],
    )
    assert api.get(f"/v1/datasets/{reply['id']}").json() == reply
    notices = api.post("/v1/models", json={"dataset": reply["id"], "formula": "y ~ 1"}).json()["notices"]
    message = "Skipped 2 rows of the file that held no case: `kg` (line 3) and `Mean, 2.5` (line 7)."
    assert notices == [{"code": "rows_skipped", "message": message}]


def test_an_upload_takes_the_options_of_a_data_set_a_fit_or_an_alias(api, fit):
    file = b"y;x\n" + b"".join(b"%d.%03d;%d\n" % (1 + n % 3, 37 * n, n % 4) for n in range(20)) + b"-99;1\n"
    first = api.post("/v1/datasets?decimal=,&missing=-99", content=file).json()
    assert (first["read_options"]["decimal"], first["read_options"]["missing"]) == (",", ["-99"])
    found = fit({"dataset": first["id"], "formula": "y ~ x", "alias": "read-alike"})
    for like in (first["id"], found["id"], "read-alike"):
        again = api.post("/v1/datasets", params={"like": like}, content=file).json()
        assert (again["read_options"], again["columns"]) == (first["read_options"], first["columns"])
    changed = api.post("/v1/datasets?like=read-alike&missing=-1", content=file).json()
    assert changed["read_options"] == first["read_options"] | {"missing": ["-1"]}
    unknown = api.post("/v1/datasets?like=nothing", content=file)
    assert (unknown.status_code, unknown.json()["detail"]) == (404, "There is no data set, fit or alias `nothing`.")


def test_a_form_without_the_file_is_refused(api):
    assert "`file`" in api.post("/v1/datasets", files={"table": FILE}).json()["detail"]


@pytest.mark.parametrize(
    ("setting", "path", "sent"),
    [
        ("max_upload_bytes", "/v1/datasets", {"content": as_csv(records())}),
        ("max_upload_bytes", "/v1/datasets", {"content": [as_csv(records())]}),  # chunked, with no length
        ("max_upload_bytes", "/v1/datasets", {"files": {"file": as_csv(records())}}),
        ("max_unpacked_bytes", "/v1/datasets", {"content": gzip.compress(as_csv(records()))}),
        ("max_rows", "/v1/datasets", {"content": as_csv(records())}),
        ("max_columns", "/v1/datasets", {"content": as_csv(records())}),
        *(
            (f"max_{limit}", "/v1/fits", {"json": SMALL})
            for limit in ("json_bytes", "rows", "cells", "coefficients", "design_cells", "group_effects", "draw_values")
        ),
    ],
)
def test_each_limit_refuses_and_is_named(start, tmp_path, setting, path, sent):
    reply = start(**{setting: 2})[1].post(path, **sent)
    assert (reply.status_code, reply.json()["limit"]) == (413, 2), reply.text
    assert list(tmp_path.rglob("*.parquet")) == []


@pytest.mark.parametrize("body", [b"{", b"[" * 100_000, b'{"formula": "\\ud800"}', b"\xff"], ids=range(4))
def test_a_body_that_is_not_json_is_refused(api, body):
    reply = api.post("/v1/fits", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["code"]) == (422, "invalid_json")


def test_json_without_its_header_gets_advice(api):
    assert "Content-Type: application/json" in api.post("/v1/fits", content=b"{}").json()["detail"]
