from prometheus_client.parser import text_string_to_metric_families

from stanchion.services import fits
from tests.requests import SMALL


def test_metrics_count_requests_by_route_and_jobs_by_status(start):
    _, api = start()
    api.get(api.post("/v1/fits", json=SMALL).headers["Location"])
    families = text_string_to_metric_families(api.get("/metrics").text)
    samples = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert samples["stanchion_requests_total", "/v1/fits/{fit}", "200", "GET"] == 1
    assert samples["stanchion_jobs", "fit", "queued"] == 1


def test_readiness_names_the_storage_when_it_fails(start, tmp_path):
    (tmp_path / "not a folder").touch()
    _, api = start(storage_url=str(tmp_path / "not a folder"))
    reply = api.get("/readyz")
    assert (reply.status_code, reply.json()["down"]) == (503, ["storage"])
    assert api.get("/healthz").json() == {"status": "ok"}


def test_a_fault_is_logged_under_the_requests_id_and_not_shown(start, monkeypatch, caplog):
    def broken(*_):
        raise RuntimeError("private")

    monkeypatch.setattr(fits, "list_fits", broken)
    reply = start()[1].get("/v1/fits", headers={"X-Request-ID": "abc"})
    assert (reply.status_code, reply.headers["X-Request-ID"]) == (500, "abc")
    assert "abc" in reply.json()["detail"]
    assert "private" not in reply.text
    assert "private" in caplog.text
