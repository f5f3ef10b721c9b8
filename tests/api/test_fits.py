import json

import pytest

from tests.requests import ENDLESS, SMALL, as_csv, records


def test_a_fit_is_accepted_then_read_at_its_location(api):
    reply = api.post("/v1/fits", json={**SMALL, "sampler": {}})
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    fit = api.get(reply.headers["Location"], params={"wait": 200}).json()
    assert (fit["status"], fit["progress"], fit["observations"]) == ("succeeded", 1, {"used": 80, "dropped": 0})
    assert fit["request"] == reply.json()["request"]

    again = api.post("/v1/fits?wait=200", json=fit["request"])
    assert again.status_code == 201
    draws = [api.get(f"/v1/fits/{each['id']}/draws?format=csv").text for each in (fit, again.json())]
    assert draws[0] == draws[1]


def test_dropped_rows_stay_dropped_in_the_worker(api, fit):
    gap = {"y": 100.0, "x": None, "g": "other"}
    with_gaps = fit({**SMALL, "data": [gap, *SMALL["data"][:40], gap, *SMALL["data"][40:]]})
    assert with_gaps["observations"] == {"used": 80, "dropped": 2}
    rows = [api.get(f"/v1/fits/{each['id']}/summary").json()["rows"] for each in (with_gaps, fit(SMALL))]
    assert rows[0] == rows[1]


@pytest.mark.parametrize(
    ("change", "status", "code", "words"),
    [
        ({"formula": "y ~ x + (1 | "}, 422, "invalid_formula", ""),
        ({"formula": "y ~ xx"}, 422, "unknown_column", "`xx`"),
        ({"famly": "poisson"}, 422, "invalid_request", "Did you mean `family`?"),
        ({"seed": 1}, 422, "invalid_request", "It belongs within `sampler`."),
        ({"priors": [{"prior": "", "clas": "b"}]}, 422, "invalid_request", "Did you mean `class`?"),
        ({"factors": {"g": {"level": []}}}, 422, "invalid_request", "Did you mean `levels`?"),
        ({"sampler": {"chains": 0}}, 422, "invalid_request", "`sampler.chains`"),
        ({"data": None}, 422, "invalid_request", "Send either `dataset`"),
        ({"data": None, "dataset": "nothing"}, 404, "not_found", "`nothing`"),
        ({"sampler": {"chains": 64, "draws": 1_000_000}}, 413, "too_large", "fewer `draws`"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_stored(start, tmp_path, change, status, code, words):
    _, api = start()
    reply = api.post("/v1/fits", json={**SMALL, **change})
    assert (reply.status_code, reply.json()["status"], reply.json()["code"]) == (status, status, code)
    assert reply.headers["content-type"] == "application/problem+json"
    assert words in reply.json()["detail"]
    assert api.get("/v1/jobs").json()["rows"] == list(tmp_path.rglob("*.parquet")) == []


def test_a_model_is_described_as_it_is_then_fitted(api, fit):
    request = {**SMALL, "priors": [{"prior": "normal(0, 3)", "class": "b"}]}
    model, path = api.post("/v1/models", json=request).json(), f"/v1/fits/{fit(request)['id']}"
    assert model["parameters"] == ["b_Intercept", "b_x", "sd_g__Intercept", "sigma"]
    assert model["levels"] == {"g": [f"g{n}" for n in range(8)]}
    assert [row["source"] for row in model["priors"]] == ["default", "given", "default", "default"]
    assert api.get(f"{path}/priors").json()["rows"] == model["priors"]
    stan = api.get(f"{path}/stan").json()
    assert (stan["code"], stan["data"]["N"]) == (model["stan"], 80)
    assert api.get(f"{path}/diagnostics").json()["healthy"]


def test_the_priors_shown_can_be_sent_back(api):
    request = {**SMALL, "formula": ["y ~ x + (x | g)", "sigma ~ x + (1 | g)"], "family": "student"}
    shown = api.post("/v1/models", json=request).json()["priors"]
    priors = [{name: value for name, value in row.items() if name not in ("parameter", "source")} for row in shown]
    reply = api.post("/v1/models", json={**request, "priors": priors}).json()
    assert reply["priors"] == [{**row, "source": "given", "note": None} for row in shown]


def test_an_unfinished_fit_has_no_result_and_can_be_cancelled(start):
    _, api = start()
    path = api.post("/v1/fits?wait=0.05", json=SMALL).headers["Location"]
    assert api.get(f"{path}/summary").json()["code"] == "not_finished"
    assert [api.post(f"{path}/cancel").json()["status"] for _ in range(2)] == ["cancelled"] * 2
    assert api.get(f"{path}/draws").status_code == 409


def test_a_finished_fit_cannot_be_cancelled(api, fit):
    assert api.post(f"/v1/fits/{fit(SMALL)['id']}/cancel").json()["code"] == "already_ended"


def test_events_follow_a_fit_to_its_end(api):
    path, states = api.post("/v1/fits", json=ENDLESS).headers["Location"], []
    with api.stream("GET", f"{path}/events") as events:
        assert events.headers["content-type"].startswith("text/event-stream")
        for line in filter(lambda line: line.startswith("data:"), events.iter_lines()):
            states.append(json.loads(line.removeprefix("data:"))["status"])
            if states[-1] == "running":
                api.post(f"{path}/cancel")
    assert states[-2:] == ["running", "cancelled"]


def test_fits_are_listed_newest_first_in_pages(start):
    _, api = start()
    ids = [api.post("/v1/fits", json={**SMALL, "name": f"n{n % 2}"}).json()["id"] for n in range(5)][::-1]
    api.post(f"/v1/fits/{ids[1]}/cancel")

    def listed(query):
        reply = api.get(f"/v1/fits{query}")
        following = listed(reply.links["next"]["url"]) if reply.json()["next"] else []
        return [row["id"] for row in reply.json()["rows"]] + following

    assert listed("?limit=2") == ids
    assert listed("?limit=2&name=n0") == ids[::2]
    assert listed("?status=cancelled") == [ids[1]]
    assert listed(f"?dataset={api.get(f'/v1/fits/{ids[3]}').json()['dataset']}") == [ids[3]]


def test_a_misspelt_query_parameter_is_refused(api):
    assert "Did you mean `limit`?" in api.get("/v1/fits?limt=1").json()["detail"]


@pytest.mark.parametrize(
    ("route", "body", "said", "unsaid"),
    [
        ("predictions", {"aggregate": {"weight": "w"}}, "The fields here are `by` and `statistic`.", "Did you"),
        ("predictions", {"aggregate": {"statistics": "sum"}}, "Did you mean `statistic`?", "`keep`"),
        (
            "predictions",
            {"baseline": {"operaton": "ratio"}},
            "`baseline.operaton`: There is no such field. Did you mean `operation`?",
            "list",
        ),
        ("predictions", {"statistic": "sum"}, "It belongs within `aggregate`.", "Did you"),
        ("marginal-means", {"weights": "proportional"}, "`within`", "Did you"),
        ("plots/effects?xlab=Dose", None, "`title`", "Did you"),
        ("plots/effects?titel=Dose", None, "Did you mean `title`?", "`statistics`"),
    ],
)
def test_an_unknown_field_is_met_with_the_fields_of_its_own_place(api, fit, route, body, said, unsaid):
    reply = api.request("POST" if body else "GET", f"/v1/fits/{fit(SMALL)['id']}/{route}", json=body)
    assert reply.status_code == 422
    assert said in reply.json()["detail"] and unsaid not in reply.json()["detail"]


def test_a_refit_says_what_changed(api, fit):
    earlier = fit({**SMALL, "name": "weekly"})
    dataset = api.post("/v1/datasets", content=as_csv(records(seed=1, groups=9))).json()["id"]
    later = api.post(f"/v1/fits/{earlier['id']}/refit?wait=200", json={"dataset": dataset}).json()
    assert (later["status"], later["refit"]["of"]) == ("succeeded", earlier["id"])
    assert later["request"] == {**earlier["request"], "dataset": dataset}
    changes = {change["code"]: change["message"] for change in later["refit"]["changes"]}
    assert list(changes) == ["rows_changed", "levels_added", "priors_changed"]
    assert "`g8`" in changes["levels_added"]
