import httpx
import pytest

from stanchion import errors
from stanchion.client import Client
from stanchion.client.connection import Connection


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr("stanchion.client.connection.sleep", pauses.append)
    return pauses


def connection(answer, progress=False):
    return Connection(httpx.Client(base_url="http://service", transport=httpx.MockTransport(answer)), 3, progress)


def job(status, progress=0.0, **fields):
    return {"id": "1", "kind": "fit", "status": status, "progress": progress, **fields}


class LosesFirstReplies(httpx.HTTPTransport):
    """Each POST reaches the service, but its first reply never comes back."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def handle_request(self, request):
        reply = super().handle_request(request)
        if request.method == "POST" and (key := request.headers["Idempotency-Key"]) not in self.seen:
            self.seen.add(key)
            reply.close()
            raise httpx.ReadError("lost")
        return reply


def test_a_lost_reply_creates_nothing_twice(api, service, pauses, tmp_path):
    (tmp_path / "lost.csv").write_text("y\n1\n2\n4\n3\n")
    with Client(service.url, transport=LosesFirstReplies()) as client:
        fit = client.submit("y ~ 1", tmp_path / "lost.csv", name="lost reply")
    assert len(pauses) == 2
    assert [row["id"] for row in api.get("/v1/fits?name=lost reply").json()["rows"]] == [fit.id]
    assert [row["name"] for row in api.get("/v1/datasets").json()["rows"]].count("lost.csv") == 1


def test_it_waits_as_long_as_it_is_asked_to_and_then_gives_up(pauses):
    with pytest.raises(errors.Unavailable, match="503"):
        connection(lambda _: httpx.Response(503, headers={"Retry-After": "7"}, text="<h1>Busy</h1>")).get("/")
    assert pauses == [7, 7, 7]


def test_a_refusal_is_not_repeated(pauses):
    with pytest.raises(errors.Unauthorized):
        connection(lambda _: httpx.Response(401)).get("/")
    assert not pauses


def test_a_service_that_is_not_there_is_named(pauses):
    def refuse(_):
        raise httpx.ConnectError("Connection refused")

    with pytest.raises(errors.Unavailable, match="http://service"):
        connection(refuse).get("/")
    assert pauses == [0.25, 0.5, 1]


@pytest.mark.parametrize("kind", [errors.SamplingError, errors.InvalidInput, errors.NotFound, errors.TooLarge])
def test_a_failed_job_raises_its_error(kind):
    failed = job("failed", error=kind("No start.", code="particular").as_failure())
    with pytest.raises(kind, match="No start"):
        connection(lambda _: httpx.Response(200, json=failed)).wait(job("running"), "/v1/jobs/1")


def test_a_slow_job_shows_its_progress(capsys, monkeypatch):
    monkeypatch.setattr("stanchion.client.connection._BAR", {"delay": 0, "mininterval": 0})
    states = iter([job("running", 0.4), job("succeeded", 1)])
    connection(lambda _: httpx.Response(200, json=next(states)), progress=True).wait(job("queued"), "/v1/jobs/1")
    assert "fit: running  40%" in capsys.readouterr().err


def test_an_interrupt_cancels_the_job():
    paths = []

    def answer(request):
        paths.append(request.url.path)
        if request.method == "GET":
            raise KeyboardInterrupt
        return httpx.Response(202, json=job("queued"), headers={"Location": "/v1/comparisons/1"})

    with pytest.raises(KeyboardInterrupt):
        connection(answer).run("/v1/comparisons", {})
    assert paths[-1] == "/v1/jobs/1/cancel"
