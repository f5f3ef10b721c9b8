"""Two API processes and two workers on Postgres and Redis, and each thing that can befall them in mid-fit.

The commands are those of docker-compose.yml. After every test, each accepted job has ended exactly once, and no
process or file is left over.
"""

import signal
from collections import Counter
from contextlib import ExitStack, suppress

import pytest

from tests.compose import compose_services
from tests.processes import Deployment, eventually, is_gone, job_processes
from tests.requests import ENDLESS, SLOW, SMALL, as_csv, records
from tests.servers import Postgres, Redis, small_disk


class Team:
    def __init__(self, deployment, postgres, redis):
        self.deployment, self.postgres, self.redis = deployment, postgres, redis
        self.commands = {name: service.get("command") for name, service in compose_services().items()}
        assert deployment.run(*self.commands["migrate"]).returncode == 0
        self.key = deployment.run("keys", "create", "--project", "team").stdout.strip()
        self.workers = [self.start_worker(), self.start_worker()]
        self.servers = [deployment.connect(process, self.key) for process in (self.start_api(), self.start_api())]
        for worker in self.workers:
            worker.first("worker_started")
        self.seen = set()
        self.undisturbed = self.draws(self.end(self.post(SLOW)))

    @property
    def api(self):
        return self.servers[0].api

    def start_api(self):
        return self.deployment.start(*self.commands["api"], "--host", "127.0.0.1", "--port", "0")

    def start_worker(self):
        return self.deployment.start(*self.commands["worker"], log_level="debug")

    def post(self, request):
        reply = self.api.post("/v1/fits", json=request)
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def in_mid_fit(self, request=SLOW):
        """A fit that is sampling, and its worker."""
        id = self.post(request)
        eventually(lambda: self.api.get(f"/v1/fits/{id}").json()["progress"] > 0 or request is ENDLESS)
        worker = eventually(lambda: [w for w in self.workers if id in [e["job_id"] for e in w.events("job_started")]])
        self.seen |= {child for each in self.workers for child in each.children(recursive=True)}
        return id, worker[0]

    def check_ringing(self):
        """Workers also look for jobs unasked, so that jobs run does not show that the bell works."""
        eventually(lambda: [client["cmd"] for client in self.redis.send("CLIENT LIST")].count("psubscribe") == 2)
        before = [len(worker.events("ring_heard")) for worker in self.workers]
        self.end(self.post(SMALL))
        eventually(lambda: all(len(w.events("ring_heard")) > n for w, n in zip(self.workers, before, strict=True)))

    def replace(self, worker):
        worker.wait()
        self.workers.remove(worker)
        self.workers.append(self.start_worker())
        self.workers[-1].first("worker_started")

    def end(self, id):
        return self.api.get(f"/v1/fits/{id}?wait=200").json()

    def draws(self, fit):
        assert fit["status"] == "succeeded", fit
        return self.api.get(f"/v1/fits/{fit['id']}/draws?format=csv").raise_for_status().text

    def leftovers(self):
        fits = self.api.get("/v1/fits?limit=1000").json()["rows"]
        datasets = self.api.get("/v1/datasets?limit=1000").json()["rows"]
        named = {f"{fit['id']}.{fit['attempt']}.nc" for fit in fits if fit["status"] == "succeeded"}
        named |= {f"{dataset['id']}.parquet" for dataset in datasets}
        files = {path.name for path in (self.deployment.folder / "files").rglob("*") if path.is_file()}
        endings = Counter(event["job_id"] for event in self.deployment.events("job_ended"))
        children = {child for worker in self.workers for child in worker.children(recursive=True)}
        running = sum(len(job_processes(worker)) for worker in self.workers)
        return [
            *(files ^ named),
            *(fit["id"] for fit in fits if endings[fit["id"]] != 1),
            *(process for process in self.seen - children if not is_gone(process)),
            *list(self.deployment.scratch.iterdir())[running:],
        ]


@pytest.fixture(scope="module")
def running_team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    with Postgres() as postgres, Redis() as redis:
        settings = {"database_url": postgres.new_database(), "broker_url": redis.url, "storage_url": folder / "files"}
        with Deployment(folder, **settings, cores=1, lease_seconds=3, shutdown_seconds=0) as deployment:
            yield Team(deployment, postgres, redis)


@pytest.fixture
def team(running_team):
    yield running_team
    with suppress(AssertionError):
        eventually(lambda: not running_team.leftovers(), 20)
    assert running_team.leftovers() == []
    assert running_team.deployment.events("worker_error") + running_team.deployment.events("request_crashed") == []


def test_workers_share_a_burst_of_jobs(team):
    team.check_ringing()
    ids = [team.servers[n % 2].api.post("/v1/fits", json=SMALL).json()["id"] for n in range(10)]
    assert len({team.draws(team.end(id)) for id in ids}) == 1
    started = [[e["job_id"] for e in worker.events("job_started") if e["job_id"] in ids] for worker in team.workers]
    assert all(started)
    assert sorted(started[0] + started[1]) == sorted(ids)


def test_the_process_of_a_job_is_killed(team):
    id, worker = team.in_mid_fit()
    for process in job_processes(worker):
        process.kill()
    fit = team.end(id)
    assert (fit["attempt"], team.draws(fit)) == (2, team.undisturbed)


def test_a_worker_is_killed(team):
    id, worker = team.in_mid_fit()
    worker.kill()
    fit = team.end(id)
    team.replace(worker)
    assert (fit["attempt"], team.draws(fit)) == (2, team.undisturbed)


def test_an_api_is_killed(team):
    id, _ = team.in_mid_fit()
    team.servers.pop(0).kill()
    fit = team.end(id)
    team.servers.append(team.deployment.connect(team.start_api(), team.key))
    assert (fit["attempt"], team.draws(fit)) == (1, team.undisturbed)


def test_redis_is_flushed_and_killed(team):
    ids = [team.in_mid_fit()[0], team.post(SMALL)]
    team.redis.send("FLUSHALL")
    team.redis.kill()
    ids.append(team.post(SMALL))
    assert team.api.get("/readyz").json()["down"] == ["broker"]
    assert team.deployment.run("ready").returncode == 1
    fits = [team.end(id) for id in ids]
    team.redis.start()
    assert [(fit["status"], fit["attempt"]) for fit in fits] == [("succeeded", 1)] * 3
    assert team.draws(fits[0]) == team.undisturbed
    assert team.api.get("/readyz").json() == {"status": "ok"}
    team.check_ringing()


def test_postgres_is_killed_until_the_lease_has_run_out(team):
    id, worker = team.in_mid_fit()
    team.postgres.kill()
    refused = team.api.post("/v1/fits", json=SMALL)
    assert (refused.status_code, refused.json()["code"]) == (503, "database_unavailable")
    assert team.api.get("/readyz").json()["down"] == ["database"]
    assert team.api.get("/healthz").status_code == 200
    eventually(lambda: sum(e.get("job_id") == id for e in worker.events("database_unavailable")) > 15)
    team.postgres.start()
    assert team.draws(team.end(id)) == team.undisturbed


def test_a_worker_is_frozen_past_its_lease(team):
    """Its job process is not frozen, and goes on to write draws that no longer count."""
    id, worker = team.in_mid_fit()
    worker.suspend()
    try:
        fit = team.end(id)
    finally:
        worker.resume()
    eventually(lambda: not team.leftovers())
    assert (fit["attempt"], team.draws(fit)) == (2, team.undisturbed)
    assert team.end(id) == fit


def test_a_worker_that_is_told_to_stop_hands_its_job_back(team):
    id, worker = team.in_mid_fit(ENDLESS)
    worker.send_signal(signal.SIGTERM)
    assert worker.wait() == 0
    team.replace(worker)
    eventually(lambda: team.api.get(f"/v1/fits/{id}").json()["attempt"] == 2)
    assert id not in [event["job_id"] for event in team.deployment.events("job_lost")]
    assert team.servers[1].api.post(f"/v1/fits/{id}/cancel").json()["status"] == "cancelled"
    eventually(lambda: id in [event["job_id"] for event in team.deployment.events("job_stopped")])


def test_the_disk_fills(team):
    with ExitStack() as stack:
        (files,) = (team.deployment.folder / "files").iterdir()
        disk = stack.enter_context(small_disk(files / "draws", "2m"))
        id, _ = team.in_mid_fit()
        (disk / "filler").write_bytes(bytes(2 * 2**20 - 30_000))
        assert team.end(id)["error"]["code"] == "storage_full"
        assert [path.name for path in disk.iterdir()] == ["filler"]
        (disk / "filler").unlink()
        again = team.end(team.post(SLOW))
        assert team.draws(again) == team.undisturbed
        team.api.delete(f"/v1/fits/{again['id']}").raise_for_status()


def test_the_embedded_service_is_killed(tmp_path):
    with Deployment(tmp_path, lease_seconds=2, cores=1) as deployment:
        first = deployment.serve()
        ids = [first.api.post("/v1/fits", json=SLOW).json()["id"] for _ in range(2)]
        eventually(lambda: first.api.get(f"/v1/fits/{ids[0]}").json()["progress"] > 0)
        family = first.children(recursive=True)
        first.kill()
        eventually(lambda: all(map(is_gone, family)) and not any(deployment.scratch.iterdir()))
        api = deployment.serve().api
        fits = [api.get(f"/v1/fits/{id}?wait=200").json() for id in ids]
        assert [(fit["status"], fit["attempt"]) for fit in fits] == [("succeeded", 2), ("succeeded", 1)]
        assert len({api.get(f"/v1/fits/{id}/draws?format=csv").text for id in ids}) == 1
        assert len(list(tmp_path.rglob("*.nc"))) == 2


def test_the_embedded_service_fills_the_disk_of_its_database(tmp_path):
    with small_disk(tmp_path / "home", "8m") as disk, Deployment(tmp_path) as deployment:
        api = deployment.serve().api
        earlier = api.post("/v1/fits?wait=200", json=SMALL).json()["id"]
        id = api.post("/v1/fits", json=SLOW).json()["id"]
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(8 * 2**20))
        assert api.post("/v1/datasets", content=as_csv(records())).json()["code"] == "storage_full"
        assert api.get("/readyz").json()["down"] == ["storage"]
        assert api.get(f"/v1/fits/{earlier}/summary").status_code == 200
        eventually(lambda: id in [event.get("job_id") for event in deployment.events("storage_unavailable")])
        (disk / "filler").unlink()
        assert api.get(f"/v1/fits/{id}?wait=200").json()["error"]["code"] == "storage_full"
        assert api.post("/v1/fits?wait=200", json=SMALL).json()["status"] == "succeeded"
        assert len(list(disk.rglob("*.nc"))) == 2
