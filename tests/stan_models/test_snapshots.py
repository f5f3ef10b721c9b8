"""Whole programs, to read in review. `UPDATE_SNAPSHOTS=1 pytest tests/stan_models/test_snapshots.py` refreshes them."""

import os
from pathlib import Path

import numpy as np
import pytest

from stanchion.stan_models.programs.plain import plain_program
from stanchion.tables.read import from_columns
from tests.stan_models.examples import build, example, tuned

SNAPSHOTS = {
    "plain": ["correlated", "bounded", "censored", "ordinal"],
    "marginal": ["nested"],
    "whitened": ["crossed"],
}


@pytest.mark.parametrize(("method", "name"), [(method, name) for method, names in SNAPSHOTS.items() for name in names])
def test_program_is_unchanged(method, name):
    system = example(name)
    program = plain_program(system.model, system.design) if method == "plain" else tuned(system).program
    path = Path(__file__).parent / "snapshots" / f"{method}_{name}.stan"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(program.code)
    assert program.code == path.read_text()


def test_no_name_or_label_reaches_the_program():
    rng = np.random.default_rng(0)
    labels = np.array(["secret }", 'secret "; print(1)', "secret */"])
    columns = {"secret y": rng.choice(labels, 60), "secret x": rng.normal(size=60), "secret g": rng.choice(labels, 60)}
    request = {"formula": "`secret y` ~ `secret x` + (1 | `secret g`)", "family": "categorical"}
    system = build(request, from_columns(columns))
    for program in (plain_program(system.model, system.design), tuned(system).program):
        assert "secret" not in program.code + " ".join(program.data)
