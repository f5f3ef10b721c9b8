import psutil
import pytest

from stanchion.workers.resources import usable_cores, usable_memory
from stanchion.workers.shares import Share, on_offer
from tests.processes import Deployment, eventually, is_gone, job_processes
from tests.requests import ENDLESS, SMALL


def status(api, id):
    return api.get(f"/v1/fits/{id}").json()["status"]


def test_one_process_runs_job_after_job_until_a_cancel_ends_it(tmp_path):
    with Deployment(tmp_path, cores=1) as deployment:
        server = deployment.serve()
        api, (process,) = server.api, job_processes(server)
        for _ in range(3):
            api.post("/v1/fits?wait=200", json=SMALL, headers={"X-Request-ID": "abc"})
        assert job_processes(server) == [process]
        assert {event["request_id"] for event in server.events("job_started")} == {"abc"}

        running, waiting = (api.post("/v1/fits", json=ENDLESS).json()["id"] for _ in range(2))
        eventually(lambda: status(api, running) == "running")
        assert api.post("/v1/fits?wait=200", json=SMALL).json()["status"] == "succeeded"
        assert (status(api, running), status(api, waiting)) == ("running", "queued")

        api.post(f"/v1/fits/{running}/cancel")
        eventually(lambda: is_gone(process) and status(api, waiting) == "running")


@pytest.mark.parametrize(
    ("setting", "code"), [({"max_job_seconds": 0.3}, "time_limit"), ({"max_job_bytes": 10**7}, "memory_limit")]
)
def test_a_job_past_a_limit_fails_and_its_process_ends(start, setting, code):
    before = set(job_processes(psutil.Process()))
    _, api = start(worker=True, **setting)
    (process,) = eventually(lambda: set(job_processes(psutil.Process())) - before)
    assert api.post("/v1/fits?wait=200", json=ENDLESS).json()["error"]["code"] == code
    assert is_gone(process)


@pytest.mark.parametrize(
    ("running", "for_long", "for_short"),
    [
        ([], 4, 4),
        ([Share(3, long=True)], 1, 1),
        ([Share(4, long=True)], 0, 1),
        ([Share(4, long=True), Share(1, long=False)], 0, 0),
        ([Share(1, long=False)], 4, 3),
        ([Share(1, long=False)] * 4, 4, 0),
        ([Share(1, long=True)] * 10, 0, 0),
    ],
)
def test_four_cores_are_shared(running, for_long, for_short):
    assert (on_offer(4, running, long=True), on_offer(4, running, long=False)) == (for_long, for_short)


@pytest.mark.parametrize(
    "files",
    [
        {"": "0::/a/b", "a/b/cpu.max": "max 100000", "a/cpu.max": "150000 100000", "a/b/memory.max": "4096"},
        {
            "": "2:cpu,cpuacct:/docker/x\n1:memory:/docker/x",
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "4096",
        },
    ],
)
def test_a_containers_limits_count(tmp_path, files):
    for name, content in files.items():
        path = tmp_path / (f"sys/fs/cgroup/{name}" if name else "proc/self/cgroup")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    assert (usable_cores(tmp_path), usable_memory(tmp_path)) == (1, 4096)
