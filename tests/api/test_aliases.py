from tests.requests import SMALL, UNHEALTHY, records


def test_an_alias_moves_only_to_a_healthy_fit(api):
    first = api.post("/v1/fits?wait=200", json={**SMALL, "alias": "weekly"}).json()
    unhealthy = api.post("/v1/fits?wait=200", json={**UNHEALTHY, "alias": "weekly"}).json()
    assert (first["alias"]["moved"], unhealthy["alias"]["moved"]) == (True, False)
    assert "not healthy" in unhealthy["alias"]["reason"]
    summary = api.get("/v1/fits/weekly/summary")
    assert summary.json()["fit"] == summary.headers["Stanchion-Fit"] == first["id"]

    later = api.post("/v1/fits/weekly/refit?wait=200", json={"data": records(seed=2), "alias": "weekly"}).json()
    alias = api.get("/v1/aliases/weekly").json()
    assert alias["fit"] == api.get("/v1/fits/weekly/summary").json()["fit"] == later["id"]
    assert [move["fit"] for move in alias["history"]] == [later["id"], first["id"]]


def test_moving_an_alias_by_hand_to_an_unhealthy_fit_takes_force(api, fit):
    api.put("/v1/aliases/manual", json={"fit": fit(SMALL)["id"]}).raise_for_status()
    request = {"fit": fit(UNHEALTHY)["id"]}
    assert api.put("/v1/aliases/manual", json=request).json()["code"] == "unhealthy_fit"
    forced = api.put("/v1/aliases/manual", json={**request, "force": True}).json()
    assert (forced["fit"], forced["notices"][0]["code"]) == (request["fit"], "unhealthy_fit")
    assert api.delete("/v1/aliases/manual").status_code == 204
    assert api.get("/v1/fits/manual").status_code == 404


def test_an_alias_stands_for_no_unfinished_fit_and_looks_like_no_id(start):
    _, api = start()
    id = api.post("/v1/fits", json={**SMALL, "alias": "later"}).json()["id"]
    assert api.put("/v1/aliases/now", json={"fit": id, "force": True}).status_code == 409
    assert api.put(f"/v1/aliases/{id}", json={"fit": id}).status_code == 422
    assert api.post(f"/v1/fits/{id}/cancel").json()["alias"]["moved"] is False
    assert api.get("/v1/aliases").json()["rows"] == []


def test_an_alias_stays_when_the_data_break_unless_forced(api):
    def refit(data, **more):
        return api.post("/v1/fits/nightly/refit?wait=200", json={"data": data, "alias": "nightly", **more}).json()

    data = records(groups=10, each=20)
    first = api.post("/v1/fits?wait=200", json={**SMALL, "data": data, "formula": "y ~ x", "alias": "nightly"}).json()
    gappy = [row if i < 30 else {**row, "y": None} for i, row in enumerate(data)]
    broken = refit(gappy)
    assert broken["diagnostics"]["healthy"] and not broken["alias"]["moved"]
    assert "It uses 30 rows, where the earlier fit used 200." in broken["alias"]["reason"]
    fresh = api.post("/v1/fits?wait=200", json={**SMALL, "data": gappy, "formula": "y ~ x", "alias": "nightly"}).json()
    assert not fresh["alias"]["moved"]
    assert api.put("/v1/aliases/nightly", json={"fit": broken["id"]}).json()["code"] == "data_changed"
    assert api.get("/v1/aliases/nightly").json()["fit"] == first["id"]

    assert refit(data[:190])["alias"]["moved"]
    forced = refit(gappy, force=True)
    assert forced["alias"]["moved"] and "forced" in forced["alias"]["reason"]
    whole = refit(data)
    assert whole["alias"]["moved"] and not whole["request"]["force"]
    assert api.put("/v1/aliases/nightly", json={"fit": forced["id"]}).json()["fit"] == forced["id"]
