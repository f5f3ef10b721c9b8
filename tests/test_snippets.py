"""The programs in the docs on clients run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def succeeds(*command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("page", "language", "command", "probe"),
    [
        ("client", "python", [sys.executable, "-"], ["--version"]),
        ("other-languages", "js", ["node", "--input-type=module"], ["-e", "fetch"]),
        ("other-languages", "r", ["Rscript", "-"], ["-e", "library(httr2); library(jsonlite)"]),
    ],
    ids=["python", "javascript", "r"],
)
def test_it_prints_a_summary(service, page, language, command, probe):
    if not succeeds(command[0], *probe):
        pytest.skip(f"`{command[0]} {' '.join(probe)}` does not run here")
    (code,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.DOTALL)
    environment = {**os.environ, "STANCHION_URL": service.url}
    result = subprocess.run(command, input=code, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert re.search(r"b_reminder\W+1\.[56]", result.stdout)  # brms gives 1.61
