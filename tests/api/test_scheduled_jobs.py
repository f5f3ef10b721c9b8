"""What a caller that nobody watches relies on: safe retries, a bounded queue, and webhooks."""

import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from standardwebhooks import Webhook

from tests.processes import eventually
from tests.requests import SMALL, as_csv, records

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@contextmanager
def receiver(*statuses, location=""):
    """A server that answers with these statuses in turn: its host, and the calls that it has had."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            self.send_response(statuses[len(calls) - 1])
            self.send_header("Location", location)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}", calls
        finally:
            server.shutdown()


def test_requests_with_one_idempotency_key_make_one_fit(start, backend, tmp_path):
    _, api = start(database_url=backend.settings.database_url)
    key = {"Idempotency-Key": "monday"}
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda n: api.post(f"/v1/fits?wait=0.0{n}", json=SMALL, headers=key), range(6)))
    assert {reply.json()["id"] for reply in replies} == {row["id"] for row in api.get("/v1/fits").json()["rows"]}
    assert len({reply.json()["id"] for reply in replies}) == len(list(tmp_path.rglob("*.parquet"))) == 1
    other = api.post("/v1/fits", json={**SMALL, "formula": "y ~ x"}, headers=key)
    assert (other.status_code, other.json()["code"]) == (422, "idempotency_key_reused")


def test_an_upload_is_idempotent_too(start, tmp_path):
    _, api = start()
    first, again, other = (
        api.post("/v1/datasets", files={"file": as_csv(records(seed))}, headers={"Idempotency-Key": "monday"}).json()
        for seed in (1, 1, 2)
    )
    assert (again, other["code"]) == (first, "idempotency_key_reused")
    assert len(list(tmp_path.rglob("*.parquet"))) == 1


def test_a_full_queue_refuses_until_there_is_room(start, tmp_path):
    _, api = start(max_queued_jobs=1)
    first, refused = (api.post("/v1/fits", json=SMALL) for _ in range(2))
    assert (refused.status_code, refused.json()["code"], refused.headers["Retry-After"]) == (429, "queue_full", "10")
    assert len(list(tmp_path.rglob("*.parquet"))) == 1
    api.post(f"{first.headers['Location']}/cancel")
    assert api.post("/v1/fits", json=SMALL).status_code == 202


def test_a_webhook_is_signed_and_retried_and_follows_no_redirect(start):
    with receiver() as (elsewhere, strays), receiver(500, 307, 204, location=f"http://{elsewhere}") as (host, calls):
        _, api = start(worker=True, webhook_hosts=host, webhook_secret=SECRET, webhook_retry_seconds=0.01)
        fit = api.post("/v1/fits?wait=200", json={**SMALL, "webhook": f"http://{host}/hook"}).json()
        eventually(lambda: len(calls) == 3)
    events = [Webhook(SECRET).verify(body, headers) for body, headers in calls]
    assert events == [{"type": "fit.succeeded", "timestamp": fit["ended_at"], "data": fit}] * 3
    assert (len({headers["webhook-id"] for _, headers in calls}), strays) == (1, [])


@pytest.mark.parametrize(
    "url", ["http://{other}/", "http://{allowed}@{other}/", "ftp://{allowed}/", "http://[", "hook"]
)
def test_a_webhook_to_any_other_place_is_refused(start, url):
    with receiver() as (allowed, _), receiver() as (other, _):
        _, api = start(webhook_hosts=allowed, webhook_secret=SECRET)
        reply = api.post("/v1/fits", json={**SMALL, "webhook": url.format(allowed=allowed, other=other)})
    assert reply.status_code == 422
    assert "webhook" in reply.json()["code"]
