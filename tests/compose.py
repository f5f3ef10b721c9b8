"""docker-compose.yml, as the compose client reads it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


def read_compose(variables):
    if (client := shutil.which("docker-compose")) is None:
        pytest.skip("docker-compose is not on the PATH; ./test installs it")
    file = Path(__file__).parents[1] / "docker-compose.yml"
    command = [client, "--file", file, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def compose_services():
    read = read_compose(PASSWORDS)
    assert read.returncode == 0, read.stderr
    return json.loads(read.stdout)["services"]
