"""Each example runs from start to finish, and says what its comments claim."""

import json
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"

pytestmark = pytest.mark.filterwarnings("ignore::stanchion.client.StanchionWarning")


@pytest.fixture
def run(service, tmp_path, monkeypatch, request):
    def run(name, plots):
        monkeypatch.setenv("STANCHION_URL", service.url)
        monkeypatch.setattr(sys, "argv", [name, "--small", "--format", "json", "--out", str(tmp_path)])
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.delitem(sys.modules, "common", raising=False)
        names = runpy.run_path(str(EXAMPLES / f"{name}.py"))
        request.addfinalizer(names["client"].close)
        assert ["vega-lite" in json.loads(path.read_text())["$schema"] for path in tmp_path.glob("*.json")] == [
            True
        ] * plots
        return names

    return run


def test_absence(run):
    names = run("absence", plots=7)
    assert names["comparison"].table["name"].to_list() == ["slopes", "pooled", "intercepts"]
    assert names["comparison"].table["reliable"].all()


def test_mood(run):
    intervals = run("mood", plots=5)["intervals"]
    assert [notice.code for notice in intervals.notices] == ["boundary"]
    assert intervals.parameters.filter(method="profile").select("lower", "upper").rows() == [(-1, 1)]


def test_ancova(run):
    names = run("ancova", plots=14)
    assert names["comparison"].table["name"].to_list()[::5] == ["both", "mean"]
    assert names["fits"]["mean"].checks("cor(Age)")["p_value"].item() > 0.99


def test_emotion(run):
    rows = run("emotion", plots=5)["resampled"].parameters.filter(parameter="b_raceas_am")
    assert rows["se"][1] == pytest.approx(rows["se"][0], rel=0.25)


def test_response_times(run):
    effects = run("response_times", plots=8)["effects"]
    assert effects["dpar"].value_counts()["count"].to_list() == [8, 8, 8]
