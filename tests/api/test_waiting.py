import pytest

from stanchion.api.waiting import pause


@pytest.mark.parametrize(
    ("ages", "seconds"), [([], None), ([-5], 0.05), ([0.2], 0.05), ([4], 0.2), ([3600], 0.5), ([3600, 0.2], 0.05)]
)
def test_the_youngest_job_sets_the_pause(monkeypatch, ages, seconds):
    monkeypatch.setattr("stanchion.api.waiting.age_of", float)
    assert pause(map(str, ages)) == seconds
