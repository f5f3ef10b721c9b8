import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.processes import Deployment, eventually, is_gone
from tests.requests import ENDLESS, SMALL


def test_without_keys_the_service_binds_only_to_loopback(tmp_path):
    refused = Deployment(tmp_path).run("serve", "--host", "0.0.0.0", "--port", "0", "--no-worker")
    assert refused.returncode == 1
    assert "stanchion keys create" in refused.stderr


def test_keys_are_made_listed_and_revoked(tmp_path):
    run = Deployment(tmp_path).run
    key = run("keys", "create", "--project", "lab", "--name", "nightly").stdout.strip()
    listed = run("keys", "list").stdout
    id, project, _, state, name = listed.split()
    assert (key[:4], key in listed, project, state, name) == ("stn_", False, "lab", "active", "nightly")
    run("keys", "revoke", id)
    assert run("keys", "list").stdout.split()[3] == "revoked"


def test_a_bad_setting_is_named_without_its_value(tmp_path):
    refused = Deployment(tmp_path).run("migrate", database_url="mysql://me:hunter2@")
    assert (refused.returncode, "hunter2" in refused.stderr) == (1, False)
    assert "STANCHION_DATABASE_URL" in refused.stderr


def test_stopping_answers_those_who_wait_and_keeps_their_jobs(tmp_path):
    with Deployment(tmp_path, shutdown_seconds=0) as deployment, ThreadPoolExecutor() as pool:
        server = deployment.serve()
        waiting = pool.submit(server.api.post, "/v1/fits?wait=3000", json=ENDLESS)
        server.first("job_started")
        family = server.children(recursive=True)
        server.terminate()
        assert (waiting.result().status_code, server.wait()) == (202, 0)
        eventually(lambda: all(map(is_gone, family)))
        assert (
            deployment.serve("--no-worker").api.get(waiting.result().headers["Location"]).json()["status"] == "queued"
        )


def test_a_backup_of_a_running_service_can_be_restored(tmp_path, start):
    _, api = start(worker=True)
    path = api.post("/v1/fits?wait=200", json=SMALL).headers["Location"]
    backup = tmp_path / "backup"
    backup.mkdir()
    database, copy = (closing(sqlite3.connect(home / "stanchion.db")) for home in (tmp_path / "home", backup))
    with database as source, copy as target:
        source.backup(target)
    shutil.copytree(tmp_path / "home" / "files", backup / "files")
    summary = api.get(f"{path}/summary").json()
    api.delete(path).raise_for_status()
    assert start(home=backup)[1].get(f"{path}/summary").json() == summary
