import io

import arviz as az
import numpy as np
import polars as pl
import pytest

from tests.requests import SMALL

LABELS = ["a/b", "a\N{DIVISION SLASH}b", "x[1]", "=1+1", "a,b", 'é "q"', "*", "^a$"]


@pytest.fixture(scope="module")
def path(fit):
    data = [{**row, "f": LABELS[n % 8], "g/h": LABELS[int(row["g"][1])]} for n, row in enumerate(SMALL["data"])]
    return f"/v1/fits/{fit({'data': data, 'formula': 'y ~ I(x/2) + f + (x | `g/h`)'})['id']}"


@pytest.fixture(scope="module")
def frame(api, path):
    return pl.read_parquet(io.BytesIO(api.get(f"{path}/draws?format=parquet").content))


def test_draws_are_those_of_the_summary_and_the_group_effects(api, path, frame):
    rows = [row for table in ("summary", "ranef") for row in api.get(f"{path}/{table}").json()["rows"]]
    means = {series.name: series.mean() for series in frame.get_columns()[2:]}
    assert means == pytest.approx({row["parameter"]: row["mean"] for row in rows})
    assert frame.row(-1)[:2] == (4, frame.height // 4)


def test_every_format_holds_the_same_numbers(api, path, frame):
    assert api.get(f"{path}/draws").json()["rows"] == frame.to_dicts()
    assert pl.read_csv(api.get(f"{path}/draws", headers={"Accept": "text/csv"}).content).rows() == frame.rows()


def test_arviz_opens_the_netcdf_whatever_the_names_hold(api, path, frame, tmp_path):
    (tmp_path / "fit.nc").write_bytes(api.get(f"{path}/draws?format=netcdf").content)
    columns = {series.name: series.to_numpy().reshape(4, -1) for series in frame.get_columns()}
    with az.from_netcdf(tmp_path / "fit.nc") as tree:
        variables = {variable.attrs["parameter"]: variable for variable in tree.posterior.data_vars.values()}
        effects = variables.pop("r_g/h")
        assert list(variables) == [row["parameter"] for row in api.get(f"{path}/summary").json()["rows"]]
        for name, variable in variables.items():
            np.testing.assert_array_equal(variable, columns[name])
        one = effects.sel(dict(zip(effects.dims[2:], ["x[1]", "x"], strict=True)))
        np.testing.assert_array_equal(one, columns["r_g/h[x[1],x]"])
        assert tree.sample_stats["diverging"].dtype == bool
        assert len(az.summary(tree, kind="stats")) == frame.width - 2


def test_parameters_are_chosen_by_name(api, path):
    def columns(*names):
        return list(api.get(f"{path}/draws", params={"parameter": names}).json()["rows"][0])[2:]

    assert columns("sigma", "r_g/h[a,b,x]", "sigma") == ["sigma", "r_g/h[a,b,x]"]
    assert len(columns("r_g/h")) == 16
    assert "Did you mean `sigma`?" in api.get(f"{path}/draws?parameter=sgima").json()["detail"]
