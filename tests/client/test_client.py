import arviz
import pandas as pd
import polars as pl
import pytest

from stanchion import errors
from stanchion.client import StanchionWarning, prior
from tests.classical.simulated import grouped

DATA = pl.DataFrame(grouped(1)).with_columns(
    place=pl.Series(["3rd", "2nd", "1st"] * 32, dtype=pl.Enum(["3rd", "2nd", "1st"]))
)


@pytest.fixture(scope="module")
def fit(client):
    return client.fit("y ~ x + (1 | g)", DATA, priors=[prior("normal(0, 3)", coef="x")], seed=1, name="first")


def test_tables_are_the_service_s_rows(api, fit):
    for route in ("summary", "ranef", "coef", "r2", "icc"):
        assert (
            getattr(fit, route)(prob=[0.5, 0.9]).to_dicts()
            == api.get(f"/v1/fits/{fit.id}/{route}?prob=0.5&prob=0.9").json()["rows"]
        )
    assert fit.priors().filter(source="given")["prior"].to_list() == ["normal(0, 3)"]
    assert fit.sensitivity()["parameter"].to_list() == fit.summary()["parameter"].to_list()
    assert "model {" in fit.stan().code


def test_questions_agree_with_the_draws(fit):
    slope = fit.draws("b_x")["b_x"]
    assert fit.hypotheses("b_x > 1")["probability"].item() == pytest.approx((slope > 1).mean())
    assert fit.predict({"x": [0, 2]}, groups="none")["mean"].diff()[1] == pytest.approx(2 * slope.mean())
    assert fit.marginal_means("x", at={"x": [1, 0]}, contrast="pairwise")["mean"].abs().item() == pytest.approx(
        slope.mean()
    )
    assert fit.checks("max")["observed"].item() == DATA["y"].max()
    assert fit.intervals("bayes").parameters.filter(parameter="b_x")["estimate"].item() == pytest.approx(slope.mean())
    assert arviz.summary(fit.to_arviz(), var_names=["b_x"], round_to="none")["mean"].item() == pytest.approx(
        slope.mean()
    )


def test_a_path_a_pandas_frame_and_a_polars_frame_give_one_fit(client, fit, tmp_path):
    DATA.write_csv(tmp_path / "data.csv", separator=";", decimal_comma=True)
    options = {"priors": [prior("normal(0, 3)", coef="x")], "seed": 1}
    from_path = client.fit("y ~ x + (1 | g)", tmp_path / "data.csv", read={"decimal": ","}, **options).summary()
    from_pandas = client.fit("y ~ x + (1 | g)", DATA.to_pandas(), **options).summary()
    assert isinstance(from_pandas, pd.DataFrame)
    assert from_path["mean"].to_list() == from_pandas["mean"].to_list() == fit.summary()["mean"].to_list()


@pytest.mark.parametrize("frame", [DATA, DATA.to_pandas()], ids=["polars", "pandas"])
def test_the_order_of_categories_is_kept(client, frame):
    assert client.describe("y ~ place", frame).parameters == ["b_Intercept", "b_place2nd", "b_place1st", "sigma"]


def test_it_prints_its_summary_in_sections(fit):
    text = str(fit)
    assert text.startswith(" Family: gaussian\n")
    assert (
        text.index("of g (12 levels)")
        < text.index("sd_g__Intercept")
        < text.index("Population-level")
        < text.index("b_x")
    )


def test_plots_and_the_report_are_saved(fit, tmp_path):
    plot = fit.plot("effects", x="x", at={"x": [-1, 1]})
    assert plot._repr_svg_().startswith("<svg")
    assert plot.save(tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "vega-lite" in plot.vega_lite()["$schema"]
    assert "b_x" in fit.report(tmp_path / "report.html").read_text()
    with pytest.raises(errors.InvalidInput, match=r"\.svg"):
        plot.save(tmp_path / "plot.pdf")


def test_a_comparison_ranks_fits_by_their_loo(client, fit):
    comparison = client.compare([client.fit("y ~ 1", DATA, seed=1), fit])
    assert comparison.verdict.winner == fit.id
    assert comparison.table["elpd"][0] == pytest.approx(fit.loo().elpd)
    assert comparison.verdict.message in str(comparison)


def test_a_comparison_is_plotted_with_its_own_options(client, fit, tmp_path):
    comparison = client.compare([client.fit("y ~ 1", DATA, seed=1), fit], criterion="kfold", folds=2, seed=5)
    comparison.plot().save(tmp_path / "plot.json")
    assert f"{comparison.table['elpd_diff'][1]:.6f}"[:4] in (tmp_path / "plot.json").read_text()


def test_an_alias_follows_a_refit(client, fit):
    client.alias("client-test", fit)
    again = client.get("client-test").refit(DATA.head(80), alias="client-test")
    assert client.get("client-test").id == again.id
    assert [found.id for found in client.fits()].index(again.id) == 0


def test_a_refit_reads_its_file_as_it_is_told(fit, tmp_path):
    DATA.with_columns(DATA["y"].clone().scatter(0, -999)).write_csv(tmp_path / "new.csv")
    assert fit.refit(tmp_path / "new.csv", read={"missing": ["-999.0"]}).info.observations.dropped == 1


def test_a_refit_reads_its_file_as_the_first_was_read(client, tmp_path):
    (file := tmp_path / "data.csv").write_text("y\n1\n3\n2\n5\n4\n2\n-99\n")
    first = client.fit("y ~ 1", file, read={"missing": ["-99"]}, seed=1)
    assert first.refit(file).info.observations == first.info.observations


def test_an_unhealthy_fit_warns_and_says_so_first(client):
    with pytest.warns(StanchionWarning):
        short = client.fit("y ~ x", DATA, draws=20, thin=1, seed=1)
    assert not short.healthy
    assert str(short).startswith("Warning:")


def test_errors_are_typed_and_carry_their_place(client):
    with pytest.raises(errors.FormulaError, match="Did you mean `place`") as raised:
        client.fit("y ~ plase", DATA)
    assert (raised.value.code, raised.value.fields["position"]) == ("unknown_column", 4)
    with pytest.raises(errors.DataError):
        client.fit("y ~ x", DATA, family="poisson")
    with pytest.raises(errors.InvalidInput, match="famly"):
        client.fit("y ~ x", DATA, famly="poisson")
    with pytest.raises(errors.NotFound):
        client.get("nothing")


def test_uploads_made_on_the_user_s_behalf_are_not_left_behind(api, client, fit):
    before = api.get("/v1/datasets?limit=1").json()["rows"]
    fit.predict(DATA.head(2))
    with pytest.raises(errors.FormulaError):
        client.fit("y ~", DATA)
    client.fit("y ~ 1", DATA).delete()
    assert api.get("/v1/datasets?limit=1").json()["rows"] == before


def test_waiting_for_a_cancelled_fit_raises(client):
    slow = client.submit("y ~ x + (x | g)", DATA, family="student", draws=100_000, thin=100)
    slow.cancel()
    with pytest.raises(errors.Conflict, match="cancelled"):
        slow.wait()
