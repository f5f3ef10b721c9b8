"""Generated requests, valid and not, get no 500 and no reply that departs from the OpenAPI document."""

import json
import subprocess
import sys

from tests.processes import Deployment
from tests.requests import SMALL

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_nothing(tmp_path, postgres):
    # Postgres refuses more than SQLite does. Whatever is queued must end quickly, since `wait` is generated too.
    with Deployment(tmp_path, database_url=postgres.new_database(), max_job_seconds=20) as deployment:
        api = deployment.serve().api
        data = [{**row, "f": "ab"[n % 2]} for n, row in enumerate(SMALL["data"])]
        request = {"data": data, "formula": "y ~ x + f + (1 | g)", "sampler": {"seed": 1, "draws": 100, "chains": 2}}
        fits = [api.post("/v1/fits?wait=200", json=request).json() for _ in range(2)]
        api.put("/v1/aliases/kept", json={"fit": fits[0]["id"]}).raise_for_status()  # so that it cannot be deleted
        (tmp_path / "schemathesis.toml").write_text(
            f'[parameters]\n"path.fit" = "kept"\n"path.dataset" = {json.dumps(fits[0]["dataset"])}\n'
            '[[operations]]\ninclude-name = "DELETE /v1/aliases/{name}"\nparameters = { "path.name" = "other" }\n'
        )
        options = ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "20", "--seed", "1"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", str(api.base_url.join("/openapi.json")), *options]
        run = subprocess.run([*command, "--request-timeout", "120"], cwd=tmp_path, capture_output=True, text=True)
        assert deployment.events("request_crashed") + deployment.events("job_crashed") == []
        assert run.returncode == 0, run.stdout + run.stderr
        assert api.get("/v1/fits/kept/summary").status_code == 200
