"""A running service, and fits that tests share."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

SHARED = Path(os.environ.get("SHARED_DIR", Path(__file__).parents[2] / "shared"))

pytest_plugins = ["tests.servers"]


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test may reach the developer's own service through the environment."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("STANCHION_")]:
            patch.delenv(name)
        patch.setenv("STANCHION_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of reference cases and outside data, which is no part of the repository."""
    if not (SHARED / "cases").is_dir():
        pytest.skip(f"the reference cases and data are not at {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    from stanchion.api.server import running
    from stanchion.settings import Settings

    with running(Settings(home=tmp_path_factory.mktemp("service"), shutdown_seconds=0)) as service:
        yield service


@pytest.fixture(scope="session")
def api(service):
    with httpx.Client(base_url=service.url, timeout=600) as client:
        yield client


@pytest.fixture(scope="session")
def upload(api):
    """upload(path or bytes) -> the id of a data set, which tests share and must not delete."""
    ids = {}

    def upload(file):
        if file not in ids:
            reply = api.post("/v1/datasets", content=file if isinstance(file, bytes) else file.read_bytes())
            assert reply.status_code == 201, reply.text
            ids[file] = reply.json()["id"]
        return ids[file]

    return upload


@pytest.fixture(scope="session")
def fit(api):
    """fit(request) -> a fit that has succeeded, with seed 1 unless given. Tests share it and must not delete it."""
    fits = {}

    def fit(request):
        request = {**request, "sampler": {"seed": 1, **request.get("sampler", {})}}
        key = json.dumps(request, sort_keys=True)
        if key not in fits:
            reply = api.post("/v1/fits?wait=500", json=request)
            assert reply.json().get("status") == "succeeded", reply.text
            fits[key] = reply.json()
        return fits[key]

    return fit


@pytest.fixture(scope="session")
def case(shared, upload, fit):
    """case(name, **fields to change) -> the fit of a reference case."""

    def case(name, **changes):
        found = json.loads((shared / "cases" / f"{name}.json").read_text())
        return fit({**found["request"], "dataset": upload(shared / "data" / found["data"]), "name": name, **changes})

    return case


@pytest.fixture
def start(tmp_path):
    """start(worker=False, **settings) -> a service of the test's own, and a client of it."""
    from stanchion.api.server import running
    from stanchion.settings import Settings

    with ExitStack() as stack:

        def start(worker=False, **settings):
            settings = Settings(**{"home": tmp_path / "home", "shutdown_seconds": 0, **settings})
            service = stack.enter_context(running(settings, worker=worker))
            return service, stack.enter_context(httpx.Client(base_url=service.url, timeout=300))

        yield start
