"""What a release stored opens whole. Each archive in `released/` is the home of a service of that release, and the JSON
beside it has the answers that the release gave."""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).with_name("released")


def assert_holds(found, kept):
    """A later release may add fields."""
    if isinstance(kept, dict):
        for name, value in kept.items():
            assert_holds(found[name], value)
    elif isinstance(kept, list):
        for pair in zip(found, kept, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(kept, rel=1e-9) if isinstance(kept, float) else kept)


@pytest.mark.parametrize("archive", sorted(RELEASED.glob("*.zip")), ids=lambda archive: archive.stem)
def test_a_released_home_gives_the_same_answers(archive, start, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "home")
    _, api = start()
    for url, answer in json.loads(archive.with_suffix(".json").read_text()).items():
        assert_holds(api.get(url).json(), answer)
