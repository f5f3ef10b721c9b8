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
