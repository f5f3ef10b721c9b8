"""python -m tests.installed COMMAND: fail unless this `stanchion` serves a fit, its report and the pages."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.processes import Deployment
from tests.requests import SMALL

with TemporaryDirectory() as folder, Deployment(Path(folder), command=[sys.argv[1]], PATH="/nowhere") as deployment:
    api = deployment.serve().api
    fit = api.post("/v1/fits?wait=120", json=SMALL).json()
    assert fit["status"] == "succeeded", fit
    for path in ("/", "/docs", *(f"/v1/fits/{fit['id']}/{part}" for part in ("summary", "draws", "report"))):
        api.get(path).raise_for_status()
