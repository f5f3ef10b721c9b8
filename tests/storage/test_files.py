import pytest

from stanchion.errors import Unavailable
from stanchion.storage.files import Files
from tests.processes import Deployment, eventually
from tests.requests import SMALL
from tests.servers import S3


def test_a_failed_write_leaves_nothing(tmp_path):
    files = Files(str(tmp_path), "one")
    with pytest.raises(Unavailable, match="disk is full"), files.writing("draws/a") as path:
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")
    assert files.names("draws") == []


def test_a_service_keeps_its_files_in_s3(tmp_path, api, fit):
    with S3() as s3, Deployment(tmp_path, storage_url="s3://bucket/models", **s3.variables) as deployment:
        remote = deployment.serve().api

        def objects():
            return sorted(path.parent.suffix for path in (s3.folder / "bucket").rglob("xl.meta"))

        ids = [remote.post("/v1/fits?wait=200", json=SMALL).json()["id"] for _ in range(2)]
        dataset = remote.get(f"/v1/fits/{ids[0]}").json()["dataset"]
        assert remote.get("/readyz").status_code == 200
        assert objects() == [".nc", ".nc", ".parquet", ".parquet"]
        assert list((tmp_path / "home").rglob("*.nc")) == []
        expected = api.get(f"/v1/fits/{fit(SMALL)['id']}/draws?format=csv").text
        assert remote.get(f"/v1/fits/{ids[0]}/draws?format=csv").text == expected

        s3.kill()
        during = remote.post("/v1/fits", json={**SMALL, "data": None, "dataset": dataset}).json()["id"]
        eventually(lambda: during in [event.get("job_id") for event in deployment.events("storage_unavailable")])
        assert remote.get(f"/v1/fits/{ids[1]}/summary").json()["code"] == "storage_unavailable"
        assert remote.get("/readyz").json()["down"] == ["storage"]
        s3.start()
        assert remote.get(f"/v1/fits/{during}?wait=200").json()["status"] == "succeeded"
        assert remote.get(f"/v1/fits/{ids[1]}/summary").status_code == 200
        assert [remote.delete(f"/v1/fits/{id}").status_code for id in (*ids, during)] == [204] * 3
        assert objects() == []
