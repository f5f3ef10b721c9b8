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
