"""Keys, projects and other sites."""

import re

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from stanchion.api.gate import PUBLIC
from stanchion.api.routers import ROUTERS
from stanchion.api.server import running
from stanchion.services.keys import create_key, revoke_key
from stanchion.settings import Settings
from tests.requests import SMALL

ROUTES = sorted(
    (method, route.path_format)
    for router in ROUTERS
    for route in iter_route_contexts(router.routes)
    for method in route.methods
)
UPLOAD = ("POST", "/v1/datasets")  # the one route that neither names nor lists anything
# A valid body for each route that needs one, so that nothing but the project can be the reason for a refusal.
BODIES = {
    "refit": {"data": SMALL["data"]},
    "hypotheses": {"expressions": ["b_x > 0"]},
    "marginal-means": {"by": ["x"]},
    "overlap": {"by": "g"},
}


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    """Clients of two projects, and the ids of what the first has made."""
    with running(Settings(home=tmp_path_factory.mktemp("keys"), shutdown_seconds=0)) as service:
        ours, theirs = (
            httpx.Client(base_url=service.url, timeout=300, auth=("", create_key(service.backend, name)[1]))
            for name in ("ours", "theirs")
        )
        with ours, theirs:
            fits = [ours.post("/v1/fits?wait=200", json={**SMALL, "alias": "best"}).json() for _ in range(2)]
            comparison = ours.post("/v1/comparisons?wait=200", json={"fits": [fit["id"] for fit in fits]}).json()
            intervals = ours.post("/v1/fits/best/intervals?wait=200", json={"methods": ["bayes"]}).json()
            ours.get("/v1/fits/best/summary").raise_for_status()  # so that it is in the cache
            ids = {"dataset": fits[1]["dataset"], "comparison": comparison["id"], "job": intervals["id"]}
            yield ours, theirs, {**ids, "fit": fits[1]["id"], "name": "best", "plot": "trace"}


def filled(path, ids):
    """A route with a new sort of id fails here until the fixture makes one."""
    return path.format(**ids, **({"id": ids["comparison" if "comparisons" in path else "job"]}))


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_route_needs_a_key(projects, method, path):
    assert path not in PUBLIC
    url = re.sub(r"{.*?}", "x", path)
    for auth in (None, ("", "stn_wrong")):
        assert projects[0].request(method, url, auth=auth).status_code == 401


@pytest.mark.parametrize(("method", "path"), [r for r in ROUTES if r[1].startswith("/v1/") and r != UPLOAD])
def test_no_route_reaches_another_project(projects, method, path):
    ours, theirs, ids = projects
    body = BODIES.get(path.rpartition("/")[2], {})
    body = {"fit": ids["fit"]} if method == "PUT" else body
    body = {"fits": [ids["fit"], "best"]} if path == "/v1/comparisons" else body
    body = {"dataset": ids["dataset"], "formula": "y ~ x"} if path in ("/v1/fits", "/v1/models") else body
    for fit in (ids["fit"], "best"):
        url = filled(path, {**ids, "fit": fit})
        reply = theirs.request(method, url, json=body if method in ("POST", "PUT") else None)
        if method == "GET" and "{" not in path:
            assert reply.json()["rows"] == [] != ours.get(url).json()["rows"]
        else:
            assert (reply.status_code, reply.json()["code"]) == (404, "not_found")
    assert ours.get("/v1/fits/best").json()["status"] == "succeeded"


@pytest.mark.parametrize(("method", "path"), [route for route in ROUTES if not route[1].startswith("/v1/")])
def test_no_page_shows_another_project(projects, method, path):
    _, theirs, ids = projects
    form = {"formula": "y ~ x", "fit": [ids["fit"], "best"]} if path == "/comparisons" else {"formula": "y ~ x"}
    reply = theirs.request(method, filled(path, ids), data=form if method == "POST" else None)
    if method == "POST" or "{" in path:
        assert reply.status_code == 404
    else:
        assert not any(ids[name] in reply.text for name in ("fit", "dataset"))


def test_a_fit_of_ones_own_cannot_borrow_from_another_project(projects):
    _, theirs, ids = projects
    own = theirs.post("/v1/fits?wait=200", json={**SMALL, "alias": "best"}).json()["id"]
    replies = [
        theirs.post("/v1/fits/best/predictions", json={"dataset": ids["dataset"]}),
        theirs.post("/v1/fits/best/refit", json={"dataset": ids["dataset"]}),
        theirs.post("/v1/comparisons", json={"fits": [own, ids["fit"]]}),
        theirs.get("/v1/fits/best/plots/loo", params={"against": ids["fit"]}),
    ]
    assert [reply.status_code for reply in replies] == [404] * 4
    assert projects[0].get("/v1/aliases/best").json()["fit"] == ids["fit"]
    theirs.delete("/v1/aliases/best")
    theirs.delete(f"/v1/fits/{own}").raise_for_status()


def test_a_key_takes_effect_at_once_and_is_not_stored(start, tmp_path):
    service, api = start()
    assert api.get("/v1/fits").status_code == 200
    id, key = create_key(service.backend, "team")
    ways = [{"Authorization": f"Bearer {key}"}, {"X-API-Key": key}, {}]
    assert [api.get("/v1/fits", headers=way).status_code for way in ways] == [200, 200, 401]
    assert [api.get(path).status_code for path in PUBLIC] == [200] * len(PUBLIC)
    revoke_key(service.backend, id)
    assert [api.get("/v1/fits", headers=way).status_code for way in ways] == [401] * 3
    assert not any(key.encode() in file.read_bytes() for file in tmp_path.rglob("*.db*"))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_another_site_may_link_here_and_no_more(api, headers, status):
    assert api.get("/v1/aliases", headers=headers).status_code == status


def test_a_site_that_the_operator_lists_may_call(start):
    _, api = start(cors_origins="https://app.test")
    asked = {"Origin": "https://app.test", "Access-Control-Request-Method": "POST"}
    assert api.options("/v1/fits", headers=asked).headers["Access-Control-Allow-Origin"] == "https://app.test"
    reply = api.post("/v1/fits", json=SMALL, headers={"Origin": "https://app.test"})
    assert reply.status_code == 202
    assert "Location" in reply.headers["Access-Control-Expose-Headers"]
    assert api.post("/v1/fits", json=SMALL, headers={"Origin": "https://other.test"}).status_code == 403
