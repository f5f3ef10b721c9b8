"""What is stored comes back the same, opens in ArviZ, and says which format it is in."""

import json
import os
from dataclasses import replace
from pathlib import Path

import arviz as az
import h5py
import numpy as np
import pytest
from pydantic import ValidationError

from stanchion.errors import Conflict
from stanchion.model.build import build_model
from stanchion.model.draws import Draws
from stanchion.posterior.summaries.effects import default_effect_summaries
from stanchion.schemas.model import ModelRequest
from stanchion.storage.draws import read_draws, write_draws
from stanchion.storage.models import ADAPTER, FORMAT, StoredModel
from stanchion.tables.read import from_records
from tests.requests import records


@pytest.fixture
def draws():
    table = from_records([{**row, "g": f"{row['g']}/é"} for row in records()])
    request = ModelRequest(formula=["y | trunc(lb = -50) ~ poly(x, 2) + I(x^3/2) + (x | g)", "sigma ~ (1 | g)"])
    model, rng = build_model(request, table).model, np.random.default_rng(1)
    population, stats = rng.normal(size=(len(model.parameter_names), 10)), {"diverging": np.arange(10) == 3}
    return Draws(model, 2, population, {"g": rng.normal(size=(3, 8, 10))}, stats)


@pytest.fixture
def file(draws, tmp_path):
    write_draws(tmp_path / "draws.nc", draws, {"rhat": draws.population[:, 0]}, default_effect_summaries(draws))
    return tmp_path / "draws.nc"


def test_draws_come_back_even_after_their_file_is_removed(draws, file):
    read, convergence, figures = read_draws(file, draws.model)
    file.unlink()
    np.testing.assert_equal(vars(read), vars(draws))
    np.testing.assert_equal(convergence, {"rhat": draws.population[:, 0]})
    np.testing.assert_equal(figures, default_effect_summaries(draws))
    assert read.sample_stats["diverging"].dtype == bool


def test_arviz_opens_the_stored_file_with_exact_names(draws, file):
    with az.from_netcdf(file) as tree:
        assert tuple(tree.posterior["parameter"].values) == draws.model.parameter_names
        effect = tree.posterior["effects_0"].sel(effect_0="r_g__sigma[g5/é,Intercept]")
        np.testing.assert_array_equal(effect, draws.effects["g"][2, 5].reshape(2, 5))


def test_a_model_comes_back(draws):
    stored = StoredModel(draws.model, [3])
    assert StoredModel.from_json(stored.to_json()) == stored


def test_a_field_that_is_not_known_is_refused(draws):
    stored = json.loads(StoredModel(draws.model, []).to_json())
    stored["model"]["predictors"][0]["coefficients"][0]["shrunk"] = True
    with pytest.raises(ValidationError, match="shrunk"):
        StoredModel.from_json(json.dumps(stored))


def test_the_models_fields_are_those_of_its_format():
    """After a release, other fields need a new `FORMAT` and an upgrade. UPDATE_SNAPSHOTS=1 writes the file."""
    fields = {name: list(part.get("properties", ())) for name, part in ADAPTER.json_schema()["$defs"].items()}
    path = Path(__file__).with_name(f"format_{FORMAT}.json")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text("{\n" + ",\n".join(f' "{name}": {json.dumps(own)}' for name, own in fields.items()) + "\n}\n")
    assert fields == json.loads(path.read_text())


def test_draws_are_read_by_their_labels_and_not_by_their_order(draws, file):
    (grouping,) = draws.model.groupings
    groupings = (replace(grouping, levels=grouping.levels[::-1]),)
    model = replace(draws.model, predictors=draws.model.predictors[::-1], groupings=groupings)
    read, convergence, _ = read_draws(file, model)
    assert model.parameter_names != draws.model.parameter_names
    np.testing.assert_equal(read.population, draws.named(model.parameter_names))
    np.testing.assert_equal(convergence["rhat"], read.population[:, 0])
    np.testing.assert_equal(read.effects["g"], draws.effects["g"][:, ::-1])


def test_a_later_format_is_refused(draws, file):
    with h5py.File(file, "r+") as opened:
        opened.attrs["stanchion_format"] = 2
    with pytest.raises(Conflict, match="Upgrade"):
        read_draws(file, draws.model)
    with pytest.raises(Conflict, match="Upgrade"):
        StoredModel.from_json(json.dumps({"format": 99, "model": "anything"}))
