"""What a release stored opens whole. Each archive in `released/` is the home of a service of that release, and the JSON
beside it has the answers that the release gave. `released/store.py` makes both."""

import json
import re
import shutil
from pathlib import Path

import pytest
from scipy import stats

RELEASED = Path(__file__).with_name("released")


def assert_holds(found, kept, place):
    """A later release may add fields."""
    if isinstance(kept, dict):
        for name, value in kept.items():
            assert_holds(found[name], value, f"{place} {name}")
    elif isinstance(kept, list):
        assert len(found) == len(kept), place
        for index, pair in enumerate(zip(found, kept, strict=True)):
            assert_holds(*pair, f"{place} {index}")
    else:
        assert found == (pytest.approx(kept, rel=1e-9) if isinstance(kept, float) else kept), place


def unpack(name, home):
    """Put a release's home in place, and return its answers."""
    shutil.unpack_archive(RELEASED / f"{name}.zip", home)
    return json.loads((RELEASED / f"{name}.json").read_text())


@pytest.mark.parametrize("name", sorted(archive.stem for archive in RELEASED.glob("*.zip")))
def test_a_released_home_gives_the_same_answers(name, start, tmp_path):
    answers = unpack(name, tmp_path / "home")
    _, api = start()
    for question, answer in answers.items():
        path, _, body = question.partition(" ")
        reply = api.post(path, json=json.loads(body)) if body else api.get(path)
        assert reply.is_success, f"{question} {reply.text}"
        assert_holds(reply.json(), answer, question)


def test_fits_that_a_release_queued_run_with_the_priors_that_it_gave_them(start, tmp_path):
    answers = unpack("second", tmp_path / "home")
    queued = {answer["name"]: path for path, answer in answers.items() if answer.get("status") == "queued"}
    _, api = start(worker=True)
    for path in queued.values():
        assert api.get(f"{path}?wait=200").json()["status"] == "succeeded"
        assert_holds(api.get(f"{path}/priors").json()["rows"], answers[f"{path}/priors"]["rows"], path)

    path = queued["queued prior"]
    draws = api.get(f"{path}/draws?format=json").json()["rows"]
    priors = {row["parameter"]: row["prior"] for row in answers[f"{path}/priors"]["rows"]}
    for name in ("b_year", "sd_site__Intercept", "sd_site__year"):
        family, *numbers = re.split(r"[(,]", priors[name].rstrip(")"))
        prior = {"normal": stats.norm, "student_t": stats.t}[family](*map(float, numbers))
        shares = 2 * prior.cdf([abs(draw[name]) for draw in draws]) - 1
        assert stats.kstest(shares, "uniform").pvalue > 1e-3, name
