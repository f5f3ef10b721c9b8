"""The reference cases, textbook analyses and known faults, checked by their own scripts on a real `stanchion serve`."""

import subprocess
import sys

import pytest

from tests.conftest import SHARED
from tests.processes import Deployment

CASES = sorted(f"cases/{path.stem}" for path in SHARED.glob("cases/*.json"))
CASES += [f"more-cases/{name}" for name in ("smooth-mcycle", "monotonic", "multivariate")]


@pytest.fixture(scope="module")
def url(shared, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("cases")) as deployment:
        yield str(deployment.serve().api.base_url)


@pytest.mark.parametrize("name", CASES)
def test_case_agrees_with_brms(shared, url, name):
    command = [sys.executable, shared / "check_cases.py", url, shared / f"{name}.json"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert (checked.stdout, checked.returncode) == (f"{name.split('/')[1]}: agrees\n", 0), checked.stderr


@pytest.mark.parametrize(("script", "verdict"), [("check_defaults.py", ": agrees"), ("check_faults.py", ": right")])
def test_default_settings_give_the_right_answers(shared, url, script, verdict):
    checked = subprocess.run([sys.executable, shared / script, url], capture_output=True, text=True)
    lines = checked.stdout.splitlines()
    assert [line for line in lines if not line.endswith(verdict)] == []
    assert lines and checked.returncode == 0, checked.stderr
